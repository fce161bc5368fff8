package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The installed PostgreSQL finishes for a database that is said to be of the version farthest from it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OtherVersionTest {
    private final Reference plain = new Reference();
    private final Settings settings = plain.settings();
    private final int own = plain.build().major();
    private final int other = own <= 16 ? 18 : 15;
    private final FinishingDatabase database = new FinishingDatabase(
            new DatabaseBuild(other, Reference.COLLATION, ""),
            Map.of(
                    "PATH",
                    System.getenv("PATH"),
                    "PG_BIN",
                    Installation.require(System.getenv(), own).programs().toString()));

    @AfterAll
    void stop() {
        database.close();
        plain.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "upper('1_000') || concat('0x1', 'infinity')",
                "2.0 ^ 0.5",
                "2::float8 ^ 3",
                "timestamp_mi('2020-03-01', '2020-02-01')",
                "'2020-03-01'::timestamp < 'infinity'",
                "make_interval(days => 3)",
                "extract(day FROM '3 days ago'::interval)",
                "date_trunc('month', '2020-02-29 12:00 EST'::timestamptz)",
                "' 12 '::char(6)::int + '7'::varchar::numeric",
                "'{{1,2},{3,4}}'::text::int[]",
                "date('2020-01-02'::text) - date('2020-01-01')",
                "'eight'::text::int",
                "'{'::json",
                "'1.5'::jsonb::numeric",
                "width_bucket(50::float8, 0, 100, 10)",
                "to_tsvector('english', 'running cats')",
                "no_such_function(1)"
            })
    void answersWhereTheVersionsAgree(String expression) {
        Request request = Request.of("SELECT " + expression);
        assertThat(finished(request)).isEqualTo(Reference.outcome(() -> plain.value(request)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'infinity'::interval",
                "concat('infinity') || ('1 day'::interval < 'infinity')",
                "lower('INFINITY')::interval",
                "'infinity'::timestamp - '2020-01-01'::timestamp",
                "age('infinity'::timestamp, '2020-01-01')",
                "'{\"a\": 1}'::jsonb @? '$.a.bigint()'",
                "'{{},{}}'::text::int[]"
            })
    void refusesWhereTheyDiffer(String expression) {
        assertThatThrownBy(() -> ask(Request.of("SELECT " + expression)))
                .hasMessageContaining("PostgreSQL " + own + " differs from the database's " + other);
    }

    @Test
    void refusesOnlyWhatChangedBetweenTheTwo() {
        for (String since16 : List.of("2.0 ^ 3", "'1_000'::int", "lower('0X1F')::bigint", "1 = '1_0'")) {
            assertThat(finished(Request.of("SELECT " + since16)).equals("error 0A000"))
                    .as(since16)
                    .isEqualTo(own != 16);
        }
        assertThat(finished(Request.of("SELECT 'null'::jsonb::int")).equals("error 0A000"))
                .isEqualTo(own != 17);
    }

    @Test
    void checksParametersByTheirType() {
        assertThat(ask(Request.of("SELECT upper($1)", "infinity"))).isEqualTo("INFINITY".getBytes(UTF_8));
        assertThat(finished(Request.of("SELECT $1::interval", "infinity"))).isEqualTo("error 0A000");
        SqlType interval = plain.type("interval");
        Parameter infinite = new Parameter(interval, true, HexFormat.of().parseHex("7fffffffffffffff7fffffff7fffffff"));
        assertThat(finished(Request.of("SELECT $1", infinite))).isEqualTo("error 0A000");
        assertThat(Reference.outcome(() -> database.newFinisher()
                        .values(settings)
                        .parse("infinity".getBytes(UTF_8), interval)
                        .bytes()))
                .isEqualTo("error 0A000");
    }

    @Test
    void anOlderVersionsErrorIsNotPassedOffAsTheDatabases() {
        Request request = Request.of("SELECT a FROM json_to_record('{\"a\": \"infinity\"}') t(a interval)");
        assertThat(finished(request))
                .isEqualTo(own < other ? "error 0A000" : Reference.outcome(() -> plain.value(request)));
    }

    @Test
    void hasNoFunctionThatEitherVersionLacks() {
        assertThat(finished(Request.of("SELECT to_bin(5)"))).isEqualTo("error 42883");
        assertThat(finished(Request.of("SELECT max('a'::bytea)"))).isEqualTo("error 42883");
        assertThat(finished(Request.of("SELECT 'a'::bytea::int"))).isEqualTo("error 42846");
    }

    @Test
    void picksTheNearestVersionThatIsInstalled(@TempDir Path folder) throws IOException {
        StringBuilder path = new StringBuilder();
        for (int major : new int[] {94, 90, 92}) {
            Path programs = Files.createDirectory(folder.resolve("v" + major));
            for (String name : List.of("initdb", "postgres")) {
                Files.writeString(programs.resolve(name), "#!/bin/sh\necho 'postgres (PostgreSQL) " + major + ".1'\n")
                        .toFile()
                        .setExecutable(true);
            }
            path.append(programs).append(':');
        }
        Map<String, String> environment = Map.of("PATH", path.toString());
        assertThat(Installation.require(environment, 90).major()).isEqualTo(90);
        assertThat(Installation.require(environment, 91).major()).isEqualTo(92);
    }

    private String finished(Request request) {
        return Reference.outcome(() -> ask(request));
    }

    private byte[] ask(Request request) {
        return database.newFinisher()
                .use(settings, channel -> channel.query(request))
                .getFirst()
                .raw(0);
    }
}
