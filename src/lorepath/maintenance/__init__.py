"""Store maintenance: opening, status, doctor, backup, migration and rollback."""
