-- An invented schema that declares as much as it can. A line that starts with a version needs that version.
CREATE SCHEMA extra;
CREATE EXTENSION pg_trgm SCHEMA extra;
CREATE COLLATION extra.bytewise FROM "C";
CREATE COLLATION extra.phonebook (provider = icu, locale = 'de-u-co-phonebk');
CREATE TEXT SEARCH CONFIGURATION extra.plain (COPY = simple);
CREATE TYPE mood AS ENUM ('sad', 'glad');

CREATE TABLE members (
    id integer PRIMARY KEY,
    mail varchar(80) NOT NULL CONSTRAINT one_mail UNIQUE WITH (fillfactor = 70),
    "Last, ""name""" text COLLATE extra.phonebook DEFAULT 'it''s none',
    code text COLLATE extra.bytewise,
    tier varchar(9) COLLATE "C" DEFAULT 'basic' CONSTRAINT known_tier CHECK (tier IN ('basic', 'gold')),
    bio text COMPRESSION pglz,
    fee numeric(8, 2) DEFAULT 1.5 * 2,
    born date CHECK (born > '1900-01-01'),
    feels mood DEFAULT 'glad',
    nick text,
    club integer) WITH (fillfactor = 90);
ALTER TABLE members ALTER bio SET STORAGE EXTERNAL, ALTER fee SET STORAGE EXTENDED, ALTER code SET STORAGE MAIN,
    ALTER mail SET STATISTICS 250, ALTER mail SET (n_distinct = -1);
ALTER TABLE members ADD CONSTRAINT fair_fee CHECK (fee >= 0) NOT VALID;
ALTER TABLE members CLUSTER ON one_mail, REPLICA IDENTITY USING INDEX one_mail;
COMMENT ON CONSTRAINT fair_fee ON members IS 'no ''refunds''';
COMMENT ON CONSTRAINT known_tier ON members IS 'see the leaflet';
COMMENT ON CONSTRAINT one_mail ON members IS 'one each';
COMMENT ON COLUMN members.mail IS 'as given';
18 ALTER TABLE members ADD CONSTRAINT short_bio CHECK (length(bio) < 3) NOT ENFORCED;
18 ALTER TABLE members ADD CONSTRAINT needs_tier NOT NULL tier, ADD CONSTRAINT needs_bio NOT NULL bio NOT VALID;
18 COMMENT ON CONSTRAINT needs_tier ON members IS 'always';
18 ALTER TABLE members ADD twice integer GENERATED ALWAYS AS (id * 2);

CREATE INDEX mail_prefix ON members (mail varchar_pattern_ops) WITH (fillfactor = 60);
CREATE UNIQUE INDEX mail_folded ON members (club, lower(mail) text_pattern_ops DESC, (id + 1)) NULLS NOT DISTINCT;
CREATE INDEX mail_upper ON members (upper(mail));
CREATE INDEX by_name ON members (club DESC, "Last, ""name""" COLLATE "C" NULLS FIRST, code COLLATE extra.phonebook text_pattern_ops)
    INCLUDE (fee) WHERE bio IS NOT NULL AND club > 0;
CREATE INDEX by_bio ON members USING gin (bio extra.gin_trgm_ops) WITH (fastupdate = off);
CREATE INDEX by_birth ON members USING brin (born date_minmax_multi_ops (values_per_range = 16));
CREATE INDEX by_tier ON members USING hash (tier);
CREATE INDEX by_mood ON members (feels, fee);
COMMENT ON INDEX mail_prefix IS 'for LIKE';
CREATE STATISTICS together ON tier, club FROM members;
COMMENT ON STATISTICS together IS 'they go together';
GRANT SELECT (mail), UPDATE (bio) ON members TO PUBLIC;

CREATE TABLE visits (day integer NOT NULL, guest varchar(80) NOT NULL DEFAULT 'x' CHECK (guest <> ''), UNIQUE (day, guest)) PARTITION BY RANGE (day);
CREATE TABLE visits_early PARTITION OF visits FOR VALUES FROM (0) TO (100);
ALTER TABLE visits_early ALTER guest SET STORAGE MAIN;
CREATE INDEX ON visits (guest varchar_pattern_ops);
CREATE INDEX by_guest ON visits (guest, day);
ALTER INDEX visits_early_guest_day_idx RENAME TO early_by_guest;

CREATE TABLE loans (id integer, mail varchar(80));

CREATE VIEW gold (address, paid) WITH (security_barrier) AS
    SELECT mail, fee FROM members WHERE tier IN ('gold', 'silver') AND born > '1950-06-01' WITH LOCAL CHECK OPTION;
CREATE VIEW takings WITH (security_invoker) AS
    WITH paying AS (SELECT * FROM members m WHERE fee > 0)
    SELECT club, sum(fee), rank() OVER w FROM paying JOIN loans USING (id) GROUP BY club WINDOW w AS (ORDER BY club);
CREATE VIEW above AS SELECT g.*, (SELECT count(*) FROM gold) FROM gold g;
CREATE VIEW listed AS SELECT id, club, mail, to_tsvector('extra.plain', club::text) AS words FROM members;
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER pass INSTEAD OF UPDATE ON listed FOR EACH ROW EXECUTE FUNCTION pass();
COMMENT ON TRIGGER pass ON listed IS 'does nothing';
ALTER VIEW listed ALTER club SET DEFAULT 4;
COMMENT ON VIEW gold IS 'the best';
COMMENT ON COLUMN gold.paid IS 'a year';
GRANT SELECT ON gold TO pg_monitor, PUBLIC, pg_checkpoint;

INSERT INTO members (id, mail, bio, born, nick, club, tier) VALUES
    (1, 'ida@example.org', 'rows', '1980-01-02', 'Ida', 1, 'gold'), (2, 'otto@example.org', 'sails', NULL, 'Otto', 1, 'basic');
INSERT INTO visits VALUES (1, 'Una');
INSERT INTO loans VALUES (1, 'ida@example.org');
