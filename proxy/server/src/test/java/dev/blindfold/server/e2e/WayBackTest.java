package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** {@code blindfold decrypt} leaves a database as it was before its policy. */
class WayBackTest {
    private static final String SCHEMA = """
            CREATE SCHEMA crm;
            CREATE TABLE crm."Teams" (code text PRIMARY KEY, budget numeric(10,2) DEFAULT 5 CHECK (budget > 0));
            CREATE TABLE region (id int PRIMARY KEY);
            CREATE TABLE member (
                mail varchar(80) PRIMARY KEY, given text, family text, boss varchar(80) REFERENCES member,
                whole text GENERATED ALWAYS AS (given || ' ' || family) STORED,
                team text REFERENCES crm."Teams" ON UPDATE CASCADE, region int REFERENCES region,
                size int GENERATED ALWAYS AS (length(given)) STORED, note text, story text, photo oid);
            COMMENT ON CONSTRAINT member_team_fkey ON member IS 'who pays';
            CREATE UNIQUE INDEX ON member (lower(family));
            CREATE TABLE visit (day int, mail varchar(80) REFERENCES member, place text) PARTITION BY LIST (day);
            CREATE TABLE visit_1 PARTITION OF visit FOR VALUES IN (1);
            CREATE TABLE visit_rest PARTITION OF visit DEFAULT;
            CREATE TABLE history (mail text);
            CREATE VIEW regions AS SELECT DISTINCT region FROM member;
            CREATE MATERIALIZED VIEW spent AS SELECT sum(budget) FROM crm."Teams" WITH NO DATA;
            CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN INSERT INTO history VALUES (upper(OLD.mail)); RETURN OLD; END';
            CREATE TRIGGER remember AFTER DELETE ON member FOR EACH ROW EXECUTE FUNCTION remember();
            INSERT INTO region VALUES (1);
            INSERT INTO crm."Teams" VALUES ('red', 7.50), ('blue', NULL);
            INSERT INTO member (mail, given, family, boss, team, region, note, story, photo) VALUES
                ('a@x', 'Ann', 'Ash', NULL, 'red', 1, 'first', 'long', lo_from_bytea(0, 'a face')),
                ('b@x', NULL, 'Birch', 'a@x', NULL, NULL, NULL, NULL, NULL);
            INSERT INTO visit VALUES (1, 'a@x', 'here'), (2, 'b@x', 'there');
            REFRESH MATERIALIZED VIEW spent""";

    private static final String POLICY = """
            crm."Teams".code = equality
            crm."Teams".budget = range, total
            member.mail = equality
            member.given = like
            member.family = nocase
            member.note = lookup
            member.story = store
            member.photo = store
            visit.place = order
            history.mail = store
            """;

    @Test
    void decryptsColumnsThatAreTiedToEachOther() throws IOException, SQLException {
        Database database = Cluster.shared().newDatabase();
        database.execute(SCHEMA);
        String before = dump(database);
        try (ProxyProcess proxy = ProxyProcess.init(database)) {
            Path policy = Files.writeString(proxy.home().resolve("policy"), POLICY);
            proxy.run("", "policy", "apply").orThrow();
            String encrypted = dump(database);
            assertThat(encrypted).doesNotContain("a@x", "Ann Ash");

            assertThat(failure(proxy, "decrypt", "--all")).contains("it is listed in policy");
            Files.delete(policy);
            assertThat(failure(proxy, "decrypt")).contains("--all alone");
            assertThat(failure(proxy, "decrypt", "member.note", "member.region"))
                    .contains("region is not encrypted");
            assertThat(failure(proxy, "decrypt", "visit_1.place")).contains("inherited");
            assertThat(failure(proxy, "decrypt", "member.note", "member.team"))
                    .contains("Name both public.member.team and crm.\"Teams\".code");
            assertThat(dump(database)).isEqualTo(encrypted);

            assertThat(proxy.run("", "decrypt", "member.team", "crm.\"Teams\".code", "MEMBER.team")
                            .orThrow()
                            .output())
                    .containsOnlyOnce("decrypted public.member.team");
            assertThat(database.value("SELECT max(team) FROM member")).isEqualTo("red");
            assertThat(proxy.run("", "decrypt", "--all").orThrow().output())
                    .contains("decrypted public.member.whole", "decrypted public.visit.mail", "100%");
            assertThat(dump(database)).isEqualTo(before);
            assertThat(proxy.run("", "decrypt", "--all").orThrow().output()).contains("no column is encrypted");
        }
    }

    private static String failure(ProxyProcess proxy, String... command) {
        Machine.Outcome outcome = proxy.run("", command);
        assertThat(outcome.status()).as(outcome.output()).isOne();
        return outcome.output();
    }

    /** pg_dump draws a random key for its restrict line. */
    private static String dump(Database database) {
        return Tools.run("pg_dump", database, "", "--schema=public", "--schema=crm", "--blobs")
                .replaceAll("\\\\(un)?restrict .*", "");
    }
}
