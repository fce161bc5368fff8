package dev.blindfold.server.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class BodyWordsTest {
    @Test
    void findsSqlThatTheWordsDoNotShow() {
        assertThat(List.of(
                        "BEGIN EXECUTE function; END",
                        "BEGIN EXECUTE PROCEDURE USING (1); END",
                        "BEGIN EXECUTE function('x'); END",
                        "BEGIN RETURN QUERY EXECUTE procedure OPERATOR(pg_catalog.||) tail; END",
                        "BEGIN OPEN c FOR EXECUTE procedure.text; END",
                        "BEGIN CREATE TRIGGER a AFTER INSERT ON t EXECUTE FUNCTION f(); EXECUTE function; END",
                        "CREATE FUNCTION f() RETURNS trigger AS 'BEGIN EXECUTE trigger; END' LANGUAGE plpgsql",
                        "BEGIN DO $x$ spi_exec_query($q) $x$ LANGUAGE plperl; END",
                        "CREATE FUNCTION f() RETURNS int LANGUAGE plpython3u AS 'return 1'",
                        "BEGIN DO U&'BEGIN \\0045XECUTE q; END'; END",
                        "BEGIN DO 'BEGIN EXE'\n'CUTE q; END'; END"))
                .allMatch(body -> new BodyWords(body).isDynamic());
    }

    @Test
    void allowsTheOtherUsesOfThoseWords() {
        assertThat(List.of(
                        "BEGIN CREATE TRIGGER a AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END",
                        "BEGIN IF x THEN CREATE OR REPLACE TRIGGER a AFTER INSERT ON t EXECUTE FUNCTION f(); END IF; END",
                        "CREATE EVENT TRIGGER a ON sql_drop EXECUTE FUNCTION f()",
                        "GRANT EXECUTE ON FUNCTION f TO PUBLIC",
                        "SELECT language FROM films",
                        "CREATE FUNCTION f() RETURNS text AS 'SELECT language FROM films' LANGUAGE sql"))
                .noneMatch(body -> new BodyWords(body).isDynamic());
    }

    @Test
    void aRoutineNamedReturnDoesNotReturnTheRow() {
        assertThat(new BodyWords("BEGIN PERFORM return(NEW); RETURN NULL; END").touches(Set.of()))
                .isTrue();
        assertThat(new BodyWords("BEGIN IF x THEN RETURN OLD; END IF; RETURN (NEW); END").touches(Set.of()))
                .isFalse();
    }
}
