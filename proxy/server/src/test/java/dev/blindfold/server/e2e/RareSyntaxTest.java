package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Clauses that few statements have, over encrypted columns. */
class RareSyntaxTest {
    private static final String ROADS = """
            CREATE TABLE road (id int, here text, there text, miles int)
            label road.here equality, key=town
            label road.there equality, key=town
            label road.miles store
            INSERT INTO road VALUES (1, 'HushA', 'HushB', 5), (2, 'HushB', 'HushC', 5), (3, 'HushB', 'HushD', 7), (4, 'HushD', 'HushA', 5)
            """;

    @Test
    void searchesAndFindsCycles() throws SQLException {
        String walk = "WITH RECURSIVE walk AS (SELECT * FROM road WHERE here = 'HushA'"
                + " UNION ALL SELECT r.* FROM road r JOIN walk w ON r.here = w.there)";
        SchemaScript.check(ROADS + """
                @walk CYCLE there SET looped USING path SELECT * FROM walk ORDER BY path
                @walk CYCLE miles SET looped TO 'yes' DEFAULT 'no' USING path SELECT *, to_json(path)::text FROM walk ORDER BY path
                @walk CYCLE id SET looped TO date '2020-01-01' DEFAULT date '2021-01-01' USING path SELECT * FROM walk ORDER BY path
                @walk SEARCH DEPTH FIRST BY there, id SET place CYCLE here, there SET looped USING path SELECT * FROM walk ORDER BY place
                @walk SEARCH BREADTH FIRST BY there SET place CYCLE id SET looped TO 1 DEFAULT 0.5 USING path SELECT *, to_json(place)::text FROM walk ORDER BY place
                @walk CYCLE there SET looped USING path SELECT * FROM (SELECT * FROM walk) inside ORDER BY id
                @walk CYCLE there SET looped USING path SELECT to_json(walk)::text FROM walk ORDER BY path
                WITH RECURSIVE far (town, total) AS (SELECT 'HushA', 0::bigint UNION SELECT there, miles FROM far, road WHERE here = town AND NOT seen) CYCLE town SET seen USING path SELECT * FROM far ORDER BY path
                WITH RECURSIVE n (i, j) AS (SELECT miles, 1 FROM road WHERE id = 1 UNION ALL SELECT (i + 1) % 3, NULL FROM n) CYCLE i, j SET seen USING path SELECT * FROM n ORDER BY path
                CREATE VIEW tour AS @walk SEARCH BREADTH FIRST BY there SET place CYCLE there SET looped USING path SELECT there, looped, place::text FROM walk
                SELECT * FROM tour ORDER BY place
                @walk SEARCH DEPTH FIRST BY id SET place CYCLE id SET looped USING path SELECT upper(here), path FROM walk ORDER BY place
                @walk CYCLE id SET looped USING path SELECT upper(here), looped FROM walk ORDER BY 1, 2
                CREATE VIEW round AS @walk SEARCH DEPTH FIRST BY id SET place CYCLE id SET looped USING path SELECT here, place::text AS way, cardinality(path) FROM walk
                SELECT upper(here), way FROM round ORDER BY 2
                SELECT upper(here) FROM (@walk CYCLE id SET looped USING path SELECT * FROM walk) w ORDER BY path
                CREATE TABLE note (body text)
                !0A000 plain column | @walk CYCLE there SET looped USING path INSERT INTO note SELECT path::text FROM walk
                42601 @walk CYCLE nowhere SET looped USING path SELECT 1 FROM walk
                42601 @walk CYCLE there SET here USING path SELECT 1 FROM walk
                42701 @walk SEARCH DEPTH FIRST BY id, id SET place SELECT 1 FROM walk
                42804 @walk CYCLE there SET looped TO true DEFAULT 5 USING path SELECT 1 FROM walk
                42883 @walk CYCLE there SET looped TO point '(1,1)' DEFAULT point '(0,0)' USING path SELECT 1 FROM walk
                42601 WITH RECURSIVE flat AS (SELECT here FROM road) SEARCH DEPTH FIRST BY here SET place SELECT * FROM flat
                """.replace("@walk", walk));
    }

    @Test
    void readsLaterWithQueries() throws SQLException {
        SchemaScript.check(ROADS + """
                CREATE TABLE later (there text)
                WITH RECURSIVE early AS (SELECT * FROM later WHERE there <> 'HushB'), later AS (SELECT there FROM road) SELECT * FROM early ORDER BY 1
                WITH RECURSIVE added AS (INSERT INTO road SELECT id + 10, there, here, miles FROM gone RETURNING *), gone AS (DELETE FROM road WHERE id = 4 RETURNING *) SELECT * FROM added
                0A000 WITH RECURSIVE a AS (SELECT here FROM road UNION SELECT * FROM b), b AS (SELECT * FROM a) SELECT * FROM a
                42601 WITH RECURSIVE one AS (SELECT 1 AS n) MERGE INTO road USING one ON id = n WHEN MATCHED THEN DELETE
                """);
    }

    @Test
    void dropsRepeatedGroupingSets() throws SQLException {
        SchemaScript.check(ROADS + """
                SELECT here, there, count(*) FROM road GROUP BY DISTINCT ROLLUP (here, there), ROLLUP (here) ORDER BY 1, 2
                SELECT here, miles, sum(miles) FROM road GROUP BY DISTINCT ROLLUP (1, miles), CUBE (here) ORDER BY 1, 2
                SELECT count(*) FROM road WHERE miles > 5 GROUP BY DISTINCT GROUPING SETS ((), ())
                SELECT miles FROM road GROUP BY DISTINCT miles, miles ORDER BY 1
                CREATE VIEW total AS SELECT here, sum(miles) FROM road GROUP BY DISTINCT ROLLUP (here), ROLLUP (here)
                SELECT * FROM total ORDER BY 1
                """);
    }

    @Test
    void definesColumnsInsideRowsFrom() throws SQLException {
        SchemaScript.check(ROADS + """
                SELECT r.* FROM road, ROWS FROM (unnest(ARRAY[1, 2], ARRAY[3]), json_to_record(to_json(road)) AS (there text, miles int)) WITH ORDINALITY r ORDER BY there, ordinality
                SELECT id, n FROM road JOIN ROWS FROM (json_to_recordset('[{"a": "HushB"}]') AS (a text)) WITH ORDINALITY r (town, n) ON here = town ORDER BY id
                !0A000 plain column | INSERT INTO road (id, here) SELECT b, a FROM ROWS FROM (json_to_recordset('[{"a": 9, "b": "HushE"}]') AS (a int, b text)) r (b, a) WHERE false
                CREATE FUNCTION legs() RETURNS SETOF record LANGUAGE sql AS 'SELECT upper(here), miles + 1 FROM road ORDER BY id'
                SELECT * FROM ROWS FROM (legs() AS (town text, far int), json_to_record('{"a": 1}') AS (a int)) WITH ORDINALITY ORDER BY ordinality
                CREATE VIEW ends AS SELECT r.* FROM road, ROWS FROM (json_to_record(json_build_object('a', here)) AS (a text), generate_series(1, 2)) r (town)
                SELECT * FROM ends ORDER BY 1, 2
                42601 SELECT * FROM road, json_to_record('{}') WITH ORDINALITY AS (a int)
                """);
    }

    @Test
    void readsWholeRows() throws SQLException {
        SchemaScript.check(ROADS + """
                SELECT row_to_json(r)::text, r::text FROM road r (a, b) ORDER BY a
                SELECT (ROW(here, miles + 1)).* FROM road ORDER BY id
                CREATE TABLE town (id int DEFAULT 1 PRIMARY KEY, name text)
                label town.name store
                CREATE VIEW place AS SELECT name AS title, id FROM town
                INSERT INTO place VALUES ('Hush1', 1)
                INSERT INTO place VALUES ('Hush2') ON CONFLICT (id) DO UPDATE SET title = excluded.*::text || to_json(excluded) RETURNING *
                """);
    }

    @Test
    void leavesAloneTheRowsThatWithWritesToAChild() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE animal (id int, weight int)
                CREATE TABLE bird () INHERITS (animal)
                label animal.weight store
                INSERT INTO animal VALUES (1, 10)
                INSERT INTO bird VALUES (2, 20), (3, 30)
                WITH hatched AS (INSERT INTO bird VALUES (4, 1) RETURNING weight AS gain) UPDATE animal SET weight = weight + gain FROM hatched
                !0A000 animal.weight | WITH fed AS (UPDATE bird SET weight = weight + 1 WHERE id = 2) UPDATE animal SET weight = weight * 2
                WITH hatched AS (INSERT INTO bird SELECT 5, max(weight) + 1 FROM bird) DELETE FROM animal WHERE weight > 20
                SELECT * FROM animal ORDER BY id
                """);
    }
}
