package dev.blindfold.server.e2e;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Writes to an element, a slice or a field of a column. */
class PartAssignmentsTest {
    @Test
    void updatesElementsAndSlices() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE shelf (id int PRIMARY KEY, tags varchar(8)[], grid int[], spot point, open int[])
                label shelf.tags store
                label shelf.grid store
                label shelf.spot store
                INSERT INTO shelf VALUES (1, '{Hush1,Hush2,Hush3}', '{{1,2},{3,4}}', '(1,2)'), (2, NULL, NULL, NULL)
                UPDATE shelf SET tags[:2] = '{Hush4,Hush5}', grid[2:][:] = '{{7,8}}' WHERE id = 1 RETURNING *
                UPDATE shelf SET tags[3:] = ARRAY['Hush6'], grid[1:2][1] = '{5,6}', open[2] = 4 WHERE id = 1 RETURNING *
                UPDATE shelf SET tags[:] = NULL WHERE id = 2 RETURNING *
                UPDATE shelf SET grid[1][1][1][id] = 2.5 WHERE id = 2 RETURNING *
                UPDATE shelf SET spot[0] = 7, spot[1] = id, tags[id + 4] = 'Hush' || id RETURNING *
                UPDATE shelf SET tags[1] = id, tags[1.6] = tags[1] RETURNING *
                UPDATE shelf SET tags = NULL WHERE id = 2
                2202E UPDATE shelf SET tags[2:] = '{Hush}' WHERE id = 2
                2202E UPDATE shelf SET tags[:][:] = '{{Hush}}' WHERE id = 1
                2202E UPDATE shelf SET tags[1:3] = '{Hush}'
                2202E UPDATE shelf SET spot[2] = 1
                22004 UPDATE shelf SET tags[NULL] = 'Hush'
                22004 UPDATE shelf SET tags[:NULL] = '{Hush}' WHERE id = 2
                22001 UPDATE shelf SET tags[1] = 'Hush too long'
                22P02 UPDATE shelf SET grid[1][1] = 'Hush'
                42804 UPDATE shelf SET grid[1][1] = tags[1] WHERE false
                42804 UPDATE shelf SET grid[1:1] = 5
                42804 UPDATE shelf SET tags['1'::text] = 'Hush'
                42804 UPDATE shelf SET tags.first = 'Hush'
                42804 UPDATE shelf SET spot[0][0:1].x = 1
                54000 UPDATE shelf SET grid[1][1][1][1][1][1][1] = 1
                42601 UPDATE shelf SET tags[1] = 'Hush', tags = NULL
                0A000 UPDATE shelf SET tags[1] = DEFAULT
                !0A000 plain column | UPDATE shelf SET open[1] = grid[1][1]
                MERGE INTO shelf USING (VALUES (1), (3)) s (n) ON id = n WHEN MATCHED THEN UPDATE SET tags[:1] = '{Hush7}' WHEN NOT MATCHED THEN INSERT (id, tags[3], tags[4], open[n]) VALUES (n, 'Hush8', 'Hush9', n)
                INSERT INTO shelf (id, tags[2:3]) VALUES (1, '{Hush0,Hush1}') ON CONFLICT (id) DO UPDATE SET tags[1] = excluded.tags[2], tags[5:] = excluded.tags
                SELECT * FROM shelf ORDER BY id
                """);
    }

    @Test
    void updatesDocuments() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE page (id int, key text, doc jsonb)
                label page.key store
                label page.doc json
                INSERT INTO page VALUES (1, 'Hush1', '{"a": [1]}'), (2, 'Hush2', NULL)
                UPDATE page SET doc[id] = '"Hush3"' WHERE id = 2 RETURNING *
                UPDATE page SET doc[key]['b'][0]['c'] = to_json(key), doc['a'][2] = NULL WHERE id = 1 RETURNING *
                UPDATE page SET doc = NULL WHERE id = 2
                UPDATE page SET doc['0'] = '"Hush4"' WHERE id = 2 RETURNING *
                INSERT INTO page (id, doc['k'], doc['l'][1]) VALUES (3, '"Hush5"', '2') RETURNING *
                SELECT id FROM page WHERE doc @> '{"k": "Hush5"}'
                22023 UPDATE page SET doc['k']['deeper'] = '1'
                42804 UPDATE page SET doc[1.5] = '1'
                42804 UPDATE page SET doc['a':'b'] = '1'
                42804 UPDATE page SET doc['a'] = key
                42804 UPDATE page SET key[1] = 'Hush'
                """);
    }

    @Test
    void insertsIntoParts() throws SQLException {
        SchemaScript.check("""
                CREATE TYPE stop AS (town varchar(8), "the ""lines"" here" text[], minutes int)
                CREATE DOMAIN pair AS int[] CHECK (VALUE IS NULL OR (VALUE[1] + VALUE[2]) IS NOT NULL)
                CREATE TABLE trip (id serial, day date, start stop, stops stop[], seats pair, open int[] DEFAULT '{9,9,9}', gate stop)
                label trip.start store
                label trip.stops store
                label trip.seats store
                INSERT INTO trip (start.town, start.minutes, seats[1], seats[2]) VALUES ('Hush1', 1.5, 3, 4) RETURNING *
                INSERT INTO trip (stops[2].town, day, stops[2]."the ""lines"" here"[1], stops[1].minutes) VALUES ('Hush2', DEFAULT, 'Hush3', 1), ('Hush4', '2020-02-02', NULL, 2)
                INSERT INTO trip (open[2], open[1], gate.town) VALUES (1, 2, 'Bath'), (3, 4, NULL)
                INSERT INTO trip (open[2], start.town) VALUES (5, 'Hush5')
                INSERT INTO trip (day, start."the ""lines"" here"[0:1], open[1], start.town) SELECT '2021-03-03', '{Hush6,Hush7}', id, (start).town FROM trip WHERE id < 3 ORDER BY 3
                INSERT INTO trip (stops[1], stops[2]) VALUES (ROW('Hush8', '{}', 1), '(Hush9,{},2)')
                UPDATE trip SET stops[id].town = 'Hush' || id, stops[id].minutes = id, start."the ""lines"" here"[2] = 'Hush' WHERE id < 4
                UPDATE trip SET seats[1] = NULL, seats[1] = 5 WHERE id = 1
                CREATE SEQUENCE ticket
                INSERT INTO trip (open[1], open[2], open[3]) VALUES (nextval('ticket'), nextval('ticket'), nextval('ticket'))
                INSERT INTO trip (start.minutes, stops[1].minutes) VALUES (nextval('ticket'), nextval('ticket')), (nextval('ticket'), 0)
                SELECT * FROM trip ORDER BY id
                23514 INSERT INTO trip (seats[1]) VALUES (1)
                23514 UPDATE trip SET seats[2] = NULL WHERE id = 1
                22001 INSERT INTO trip (stops[1].town) VALUES ('Hush too long')
                22001 INSERT INTO trip (gate.town) VALUES ('much too long')
                42701 INSERT INTO trip (seats, seats[1]) VALUES ('{1,2}', 1)
                42703 INSERT INTO trip (start.nowhere) VALUES ('Hush')
                42804 INSERT INTO trip (start.minutes) VALUES (true)
                0A000 INSERT INTO trip (start.town) VALUES (DEFAULT)
                !0A000 plain column | INSERT INTO trip (gate.town) SELECT (start).town FROM trip
                CREATE VIEW tour AS SELECT id, start AS origin FROM trip
                INSERT INTO tour (id, origin.town) VALUES (100, 'Hush') RETURNING *
                CREATE FUNCTION book(town text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE t text; BEGIN INSERT INTO trip (id, start.town, open[1]) VALUES (101, town, 1) RETURNING (start).town INTO t; RETURN t; END $$
                SELECT book('Hush')
                """);
    }

    @Test
    void testsInnerDomainsAfterEachChange() throws SQLException {
        SchemaScript.check("""
                CREATE EXTENSION IF NOT EXISTS hstore SCHEMA public
                CREATE TYPE line_item AS (name text, amount int)
                CREATE DOMAIN named_item AS line_item CHECK ((VALUE).name IS NOT NULL)
                CREATE TABLE bill (id int, items named_item[], notes public.hstore)
                label bill.items store
                label bill.notes store
                INSERT INTO bill (id, items[1].name, items[1].amount, notes['k']) VALUES (1, 'Hush1', 2, 'Hush2')
                UPDATE bill SET items[2].name = 'Hush3', notes[id] = 3
                23514 UPDATE bill SET items[3].amount = 1
                23514 UPDATE bill SET items[1].name = NULL
                SELECT id, items::text, notes::text FROM bill
                """);
    }
}
