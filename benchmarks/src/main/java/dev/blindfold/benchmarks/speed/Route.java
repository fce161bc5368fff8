package dev.blindfold.benchmarks.speed;

import dev.blindfold.testkit.Database;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One way from the application to a database.
 *
 * @param database null for a way that only JDBC can take
 */
record Route(String name, Opener opener, @Nullable Database database) {
    interface Opener {
        Connection open() throws SQLException;
    }

    static Route to(String name, Database database) {
        return new Route(name, () -> database.connect(), database);
    }
}
