package dev.blindfold.server.table;

import java.util.List;

/** The commands that restore SET STATISTICS, which the definitions of indexes and extended statistics leave out. */
public final class StatisticsTargets {
    private static final String OBJECTS = """
            SELECT format('ALTER STATISTICS %s.%I SET STATISTICS %s', stxnamespace::regnamespace, stxname, stxstattarget)
            FROM tree JOIN pg_statistic_ext ON stxrelid = tree.oid WHERE stxstattarget >= 0 AND pg_has_role(stxowner, 'USAGE')""";

    /** Only an expression has a target. While a label makes it a companion, that column holds the target. */
    private static final String INDEX = """
            SELECT 'DO ' || quote_literal(format($do$
                DECLARE key record;
                BEGIN
                    SELECT indrelid::regclass, attname INTO key FROM pg_index
                    LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[%2$s - 1] WHERE indexrelid = %1$L::regclass;
                    IF key.attname IS NULL THEN
                        ALTER INDEX %1$s ALTER %2$s SET STATISTICS %3$s;
                    ELSIF starts_with(key.attname, 'bf$') THEN
                        EXECUTE format('ALTER TABLE ONLY %%s ALTER %%I SET STATISTICS %3$s', key.indrelid, key.attname);
                    END IF;
                END$do$, k.attrelid::regclass, k.attnum, target))
            FROM pg_attribute k JOIN pg_index ON indexrelid = k.attrelid
            LEFT JOIN pg_attribute c ON c.attrelid = indrelid AND c.attnum = indkey[k.attnum - 1] AND starts_with(c.attname, 'bf$'),
            greatest(k.attstattarget, c.attstattarget) target
            WHERE k.attrelid = $1 AND target >= 0""";

    private StatisticsTargets() {}

    /** For the extended statistics of a table and all below it. */
    public static List<String> ofObjects(SchemaWork work, int table) {
        return work.texts(SchemaWork.TREE + OBJECTS, SchemaWork.oid(table));
    }

    static List<String> ofIndex(SchemaWork work, int index) {
        return work.texts(INDEX, SchemaWork.oid(index));
    }
}
