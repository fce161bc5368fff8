package dev.blindfold.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** Debezium's embedded engine, with its defaults, on a plain database and on the proxy. */
class DebeziumTest {
    static {
        Stream.of("io.debezium", "org.apache.kafka")
                .forEach(name -> ((Logger) LoggerFactory.getLogger(name)).setLevel(Level.ERROR));
    }

    @Test
    void eventsAreTheSameAcrossARotationAndAKilledProxy() throws IOException {
        try (Cluster cluster = Cluster.start("wal_level = logical");
                Stack stack = Stack.start(cluster)) {
            both(
                    stack,
                    "CREATE TABLE people (mail varchar(40) PRIMARY KEY, pay numeric(8,2) NOT NULL, born date, note text, floor int)",
                    "ALTER TABLE people REPLICA IDENTITY FULL",
                    "INSERT INTO people VALUES ('ada', 10.50, '1990-01-02', 'first', 1), ('bo', 20, NULL, NULL, 2)");
            Map.of("mail", "equality, like", "pay", "order, sum", "born", "order", "note", "store")
                    .forEach((column, label) -> stack.proxied()
                            .execute(
                                    "SECURITY LABEL FOR blindfold ON COLUMN people." + column + " IS '" + label + "'"));
            try (Follower expected = new Follower("plain", stack.plain());
                    Follower actual =
                            new Follower("proxied", stack.proxy().addUser("follower", "following", "--replication"))) {
                actual.awaitSame(expected, 2);
                both(
                        stack,
                        "INSERT INTO people VALUES ('cy', 30, '2001-03-04', 'third', 3)",
                        "UPDATE people SET pay = pay * 2 WHERE mail = 'ada'");
                stack.proxy().run("", "key", "rotate", "people.pay").orThrow();
                both(stack, "UPDATE people SET note = 'rotated', pay = 7 WHERE mail = 'bo'");
                actual.awaitSame(expected, 5);
                stack.proxy().kill();
                stack.proxy().restart();
                both(stack, "DELETE FROM people WHERE mail = 'cy'", "UPDATE people SET mail = 'di' WHERE mail = 'bo'");
                actual.awaitSame(expected, 8);
            }
        }
    }

    private static void both(Stack stack, String... statements) {
        stack.plain().execute(statements);
        stack.proxied().execute(statements);
    }

    private static final class Follower implements AutoCloseable {
        /** A set, since delivery is at least once. */
        private final Set<String> events = Collections.synchronizedSet(new LinkedHashSet<>());

        private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;

        Follower(String name, Database database) {
            Properties settings = new Properties();
            settings.setProperty("name", name);
            settings.setProperty("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
            settings.setProperty("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
            settings.setProperty("offset.flush.interval.ms", "0");
            settings.setProperty("retriable.restart.connector.wait.ms", "500");
            settings.setProperty("topic.prefix", name);
            settings.setProperty("slot.name", name);
            settings.setProperty("plugin.name", "pgoutput");
            settings.setProperty("database.hostname", "127.0.0.1");
            settings.setProperty("database.port", String.valueOf(database.port()));
            settings.setProperty("database.dbname", database.name());
            settings.setProperty("database.user", database.user());
            settings.setProperty("database.password", database.password());
            engine = DebeziumEngine.create(Connect.class)
                    .using(settings)
                    .notifying(event -> keep(event.value()))
                    .build();
            Thread.ofPlatform().daemon().start(engine);
        }

        private void keep(SourceRecord record) {
            if (record.value() instanceof Struct change) {
                List<String> columns = change.schema().field("after").schema().fields().stream()
                        .map(field -> field.name()
                                + field.schema()
                                + field.schema().parameters()
                                + field.schema().isOptional())
                        .toList();
                events.add("%s %s %s %s %s %s"
                        .formatted(
                                change.getStruct("source").get("table"),
                                change.get("op"),
                                record.key(),
                                change.get("before"),
                                change.get("after"),
                                columns));
            }
        }

        void awaitSame(Follower expected, int count) {
            Machine.await(count + " events", () -> expected.events.size() >= count && events.size() >= count);
            assertThat(List.copyOf(events)).isEqualTo(List.copyOf(expected.events));
        }

        @Override
        public void close() throws IOException {
            engine.close();
        }
    }
}
