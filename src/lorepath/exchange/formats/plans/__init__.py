"""Plans that other tools keep: beads and Task Master."""
