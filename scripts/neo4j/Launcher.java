import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.graphdb.GraphDatabaseService;

/**
 * Runs Neo4j in the folder given as the only argument, with the settings in its neo4j.conf and the
 * password in NEO4J_PASSWORD. Creates a file named "ready" there once a client can log in and query.
 */
public final class Launcher {
    private static final long RECOVERY_TIMEOUT_MS = 120_000;

    public static void main(String[] args) {
        try {
            serve(Path.of(args[0]), System.getenv("NEO4J_PASSWORD"));
        } catch (Throwable failure) {
            // Neo4j's own threads would keep a half-started server alive.
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private static void serve(Path home, String password) throws Exception {
        DatabaseManagementService dbms = new DatabaseManagementServiceBuilder(home)
                .loadPropertiesFromFile(home.resolve("neo4j.conf"))
                .build();
        Runtime.getRuntime().addShutdownHook(new Thread(dbms::shutdown));
        setFirstPassword(dbms.database("system"), password);
        if (!dbms.database("neo4j").isAvailable(RECOVERY_TIMEOUT_MS)) {
            throw new IllegalStateException("The database did not start; see logs/debug.log in " + home);
        }
        Files.createFile(home.resolve("ready"));
        Thread.currentThread().join();
    }

    /** Neo4j refuses to change a password to itself, so a restart must leave it alone. */
    private static void setFirstPassword(GraphDatabaseService system, String password) {
        boolean unset = system.executeTransactionally(
                "SHOW USERS YIELD user, passwordChangeRequired WHERE user = 'neo4j' AND passwordChangeRequired",
                Map.of(),
                rows -> rows.hasNext());
        if (unset) {
            system.executeTransactionally(
                    "ALTER USER neo4j SET PASSWORD $password CHANGE NOT REQUIRED", Map.of("password", password));
        }
    }
}
