package dev.blindfold.benchmarks.speed;

import java.sql.SQLException;
import java.util.List;

/** What each route's database is filled with. The open table is never labelled. */
record Tables(People people, People crowd, People open, People stamped, People tidied, Counters counters) {
    Tables(int rows) {
        this(
                new People("people", rows),
                new People("crowd", 10 * rows),
                new People("unlabelled", rows),
                new People("stamped", rows),
                new People("tidied", rows),
                new Counters(rows));
    }

    void fill(Route route, boolean labels) throws SQLException {
        try (Client client = new Client(route, 0)) {
            for (People table : List.of(people, crowd, open, stamped, tidied)) {
                table.create(client, labels && !table.equals(open));
                table.load(client);
            }
            stamped.addTrigger(client, "NEW.id := abs(NEW.id)");
            tidied.addTrigger(client, "NEW.phone := lower(NEW.phone)");
            counters.create(client, labels);
            Orders.create(client, labels);
            client.runUnprepared("VACUUM ANALYZE");
        }
    }
}
