package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The label {@code order} under the collations of glibc and ICU. The cluster is local, so it has this machine's locales. */
class CollatedOrderTest {
    private static final int ROWS = 5000;
    private static final List<String> SYLLABLES = List.of(
            "a", "A", "å", "Å", "ä", "Ö", "ø", "ae", "æ", "ss", "ß", "e\u0301", "é", "de ", "De", "van ", "Mc", "O'",
            "-", " ", "v", "W", "z", "Z", "ch", "Ll", "ñ", "1", "10", "9", "ł", "İ", "ı", "я", "Ж", "ω", "李", "한", "😀",
            "son", "berg", "_");
    private static final Cluster CLUSTER = Cluster.start();
    private static final Stack STACK = Stack.start(CLUSTER);

    @AfterAll
    static void stop() {
        STACK.close();
        CLUSTER.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"en_US.utf8", "en-US-x-icu", "sv-x-icu"})
    void sortsAsPostgresDoesAndFetchesLittle(String collation) throws SQLException {
        Random random = new Random(collation.hashCode());
        try (Twins twins = filled(collation, "order", random)) {
            twins.same("SELECT v FROM people ORDER BY v");
            long whole = twins.traffic().returned();
            twins.same("SET blindfold.finish = off");
            for (int i = 0; i < 6; i++) {
                String bound = name(random);
                for (String query : List.of(
                        "SELECT v FROM people WHERE v > ? ORDER BY v LIMIT 20",
                        "SELECT id FROM people WHERE (v, id) <= (?, 77) AND id % 2 = 0 ORDER BY v DESC, id LIMIT 5 OFFSET 3",
                        "SELECT min(v) FROM people WHERE v >= ?")) {
                    twins.same(query, bound);
                    assertThat(twins.traffic().returned()).as(query).isLessThan(whole / 20);
                }
                twins.same("SELECT count(*) FROM people WHERE v BETWEEN ? AND ?", bound, name(random));
            }
            for (String order : List.of("v", "v DESC", "v NULLS FIRST", "v DESC NULLS LAST")) {
                twins.same("SELECT v FROM people ORDER BY " + order + " LIMIT 15");
                twins.same("SELECT v FROM people WHERE id % 500 < 2 ORDER BY " + order + " LIMIT 15");
            }
            assertThat(twins.throughProxy("EXPLAIN SELECT v FROM people WHERE v > 'Zebu7' ORDER BY v LIMIT 20")
                            .rows()
                            .toString())
                    .contains("Index")
                    .doesNotContain("Seq Scan");
        }
    }

    @Test
    void aRankFromAnotherLibraryHidesNoRow() throws SQLException {
        try (Twins twins = filled("sv-x-icu", "order, ope=boldyreva", new Random(3))) {
            String table = twins.schema() + ".people";
            String rank = STACK.behind()
                    .value("SELECT quote_ident(attname) FROM pg_attribute WHERE attname LIKE '%$rank' AND attrelid = '"
                            + table + "'::regclass");
            STACK.behind()
                    .execute(
                            "UPDATE %s SET %s = (ARRAY['', '\\x0100', '\\x01ffffffffffffffff00'])[1 + id %% 3]::bytea WHERE id %% 5 = 0 AND v IS NOT NULL"
                                    .formatted(table, rank));
            twins.same("SELECT v FROM people WHERE v > 'son Zebu7' ORDER BY v LIMIT 40");
            twins.same("SELECT v FROM people WHERE v < 'son Zebu7' ORDER BY v DESC LIMIT 40");
            twins.same("SELECT max(v) FROM people");
            assertThat(STACK.proxy().run("", "verify", "--companions").status()).isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({"en-US-x-icu, en_US.utf8, order", "C, C, 'order, ope=prefix'"})
    void longPaddedAndChangedTextsKeepTheirPlaces(String first, String second, String label) throws SQLException {
        try (Twins twins = new Twins(STACK)) {
            twins.same("CREATE TABLE notes (id int, v text COLLATE \"%s\" UNIQUE, c char(12) COLLATE \"%s\")"
                    .formatted(first, second));
            twins.label("notes.v", label);
            twins.label("notes.c", label);
            twins.same(
                    "INSERT INTO notes VALUES (1, repeat('Zebu7', 400) || 'b', 'Zebu7'), (2, repeat('Zebu7', 400) || 'A', 'zebu7 a')");
            twins.same("SELECT id FROM notes ORDER BY v LIMIT 1");
            twins.same("SELECT id FROM notes WHERE c <= 'Zebu7   '");
            twins.same("SELECT id FROM notes WHERE c < 'Zebu7 '::text");
            twins.same("SELECT id FROM notes WHERE v < 'a Zebu7' COLLATE \"C\"");
            twins.same("UPDATE notes SET v = 'a' || v WHERE v > repeat('Zebu7', 400) || 'a' RETURNING id");
            twins.same("DELETE FROM notes WHERE v < 'b Zebu7' RETURNING id");
            twins.same("CREATE TABLE copies (LIKE notes INCLUDING ALL)");
            twins.same("ALTER TABLE notes ALTER c TYPE varchar(20)");
            twins.same("SELECT id FROM notes WHERE c > 'Zebu7' ORDER BY c LIMIT 1");
            twins.label("notes.c", "store");
            twins.same("SELECT c FROM notes");
        }
    }

    private static Twins filled(String collation, String label, Random random) throws SQLException {
        Twins twins = new Twins(STACK);
        twins.same("CREATE TABLE people (id int PRIMARY KEY, v text COLLATE \"" + collation + "\")");
        twins.label("people.v", label);
        String[] names = Stream.generate(() -> name(random)).limit(ROWS).toArray(String[]::new);
        for (int i = 0; i < ROWS; i += 500) {
            names[i] = null;
        }
        twins.same("INSERT INTO people SELECT n, v FROM unnest(?::text[]) WITH ORDINALITY u (v, n)", (Object) names);
        twins.same("ANALYZE people");
        return twins;
    }

    private static String name(Random random) {
        return String.join(
                "",
                random.ints(1 + random.nextInt(5), 0, SYLLABLES.size())
                        .mapToObj(SYLLABLES::get)
                        .toList());
    }
}
