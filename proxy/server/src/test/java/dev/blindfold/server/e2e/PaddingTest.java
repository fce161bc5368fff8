package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** The option {@code pad}, and the types that are padded without it. */
class PaddingTest {
    private static final String SIZES = "behind SELECT count(DISTINCT octet_length(%s)) FROM t => %d\n";

    @Test
    void paddedValuesLookAlike() throws SQLException {
        SchemaScript.check("""
                CREATE TYPE verdict AS ENUM ('no', 'positive, and at a rather late stage')
                CREATE TABLE t (id int, a text, b text, c text COLLATE "C", d varchar(20), e verdict, f varchar(20))
                INSERT INTO t SELECT n, v, v, v, short, CASE n WHEN 1 THEN 'no'::verdict ELSE 'positive, and at a rather late stage' END, short FROM (VALUES (1, '', ''), (2, 'negative', 'ab'), (3, repeat('x', 80), repeat('😀', 20))) given (n, v, short)
                label t.a store
                label t.b equality, pad=80
                label t.c order, pad=80
                label t.d equality
                label t.e store
                label t.f store, pad=4
                """ + SIZES.formatted("a", 2) + """
                label t.a store, pad=80
                INSERT INTO t (id, a, b, c, d) VALUES (4, 'Hush', 'Hush', 'Hush', 'Hush')
                """ + SIZES.formatted("a", 1) + SIZES.formatted("b", 1)
                + SIZES.formatted("c", 1)
                + SIZES.formatted("d", 1) + SIZES.formatted("e", 1) + SIZES.formatted("f", 2) + """
                INSERT INTO t (id, a, b, c) VALUES (5, repeat('x', 81), repeat('x', 81), repeat('x', 81))
                """
                + SIZES.formatted("b", 2) + """
                SET blindfold.finish = off
                SELECT * FROM t ORDER BY c
                SELECT id FROM t WHERE b = 'negative' OR d = 'Hush' OR c > repeat('x', 80) ORDER BY id
                !22023 option pad | label t.a store, pad=0
                !22023 option pad | label t.a splice, pad=8
                """);
    }

    @Test
    void theColumnsOfAKeyShareItsPad() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE parent (code varchar(8) PRIMARY KEY)
                CREATE TABLE t (code text REFERENCES parent)
                INSERT INTO parent VALUES ('a'), ('abcdefgh')
                INSERT INTO t TABLE parent
                label parent.code equality
                label t.code equality, pad=200
                ALTER TABLE parent ALTER code TYPE varchar(300)
                INSERT INTO parent VALUES (repeat('x', 200))
                INSERT INTO t VALUES (repeat('x', 200))
                """ + SIZES.formatted("code", 1) + """
                SET blindfold.finish = off
                SELECT count(*) FROM t JOIN parent USING (code)
                """);
    }
}
