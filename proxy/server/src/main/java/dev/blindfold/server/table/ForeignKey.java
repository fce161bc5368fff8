package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key as the database has it.
 *
 * @param table the referencing table, as SQL
 * @param onUpdate pg_constraint's code for the action, like {@code onDelete}
 * @param triggers the command that gives its triggers their states, if any of them is not simply enabled
 */
public record ForeignKey(
        String table,
        String name,
        String definition,
        @Nullable String comment,
        char onUpdate,
        char onDelete,
        @Nullable String triggers,
        List<Pair> pairs) {
    public record Pair(TableColumn.Id referencing, TableColumn.Id referenced) {}

    private static final String ALL = """
            SELECT c.oid, conrelid::regclass, conname, pg_get_constraintdef(c.oid), obj_description(c.oid, 'pg_constraint'),
                   confupdtype, confdeltype, conrelid, near.attname, confrelid, far.attname, (
                -- They are named after their OIDs, so they are found again by their table and function.
                SELECT 'DO ' || quote_literal('BEGIN ' || string_agg(format(
                    $do$EXECUTE (SELECT format('ALTER TABLE %%s %s TRIGGER %%I', tgrelid::regclass, tgname)
                                 FROM pg_trigger JOIN pg_constraint k ON k.oid = tgconstraint
                                 WHERE (k.conrelid, k.conname, tgrelid, tgfoid) = (%s, %L, %s, %s));$do$,
                    CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END,
                    c.conrelid, c.conname, tgrelid, tgfoid), ' ') || ' END')
                FROM pg_trigger WHERE tgconstraint = c.oid AND tgenabled <> 'O')
            FROM pg_constraint c, unnest(conkey, confkey) WITH ORDINALITY pair (near, far, place), pg_attribute near, pg_attribute far
            WHERE contype = 'f' AND conparentid = 0
              AND (near.attrelid, near.attnum, far.attrelid, far.attnum) = (conrelid, pair.near, confrelid, pair.far)
            """;

    private static final String TOUCHING = ALL + """
              AND EXISTS (SELECT FROM attribute a WHERE (a.attrelid = conrelid AND a.attnum = ANY (conkey))
                                                     OR (a.attrelid = confrelid AND a.attnum = ANY (confkey)))
            ORDER BY c.oid, place""";

    /** Those with the column at either end, in its table or any below it. */
    public static List<ForeignKey> touching(SchemaWork work, TableColumn column) {
        return readAll(column.query(work, TOUCHING));
    }

    public static List<ForeignKey> all(SchemaWork work) {
        return readAll(work.query(ALL + "ORDER BY c.oid, place"));
    }

    private static List<ForeignKey> readAll(List<Row> rows) {
        Map<Integer, List<Row>> byKey = rows.stream()
                .collect(Collectors.groupingBy(row -> row.integer(0), LinkedHashMap::new, Collectors.toList()));
        return byKey.values().stream().map(ForeignKey::read).toList();
    }

    private static ForeignKey read(List<Row> rows) {
        Row first = rows.getFirst();
        return new ForeignKey(
                first.text(1),
                first.text(2),
                first.text(3),
                first.optionalText(4),
                first.text(5).charAt(0),
                first.text(6).charAt(0),
                first.optionalText(11),
                rows.stream()
                        .map(row -> new Pair(
                                new TableColumn.Id(row.integer(7), row.text(8)),
                                new TableColumn.Id(row.integer(9), row.text(10))))
                        .toList());
    }

    public void drop(SchemaWork work) {
        work.execute("ALTER TABLE " + table + " DROP CONSTRAINT " + Name.quote(name));
    }

    public void create(SchemaWork work) {
        work.execute("ALTER TABLE " + table + " ADD CONSTRAINT " + Name.quote(name) + " " + definition);
        if (triggers != null) {
            work.execute(triggers);
        }
        if (comment != null) {
            work.execute("COMMENT ON CONSTRAINT %s ON %s IS %s"
                    .formatted(Name.quote(name), table, SqlText.literal(comment)));
        }
    }

    public void requireToWork(SchemaWork work) {
        for (Pair pair : pairs) {
            requireToWork(
                    TableColumn.of(work, pair.referencing()).encrypted(),
                    TableColumn.of(work, pair.referenced()).encrypted());
        }
    }

    private void requireToWork(@Nullable EncryptedColumn near, @Nullable EncryptedColumn far) {
        if (near == null && far == null) {
            return;
        }
        if (near == null
                || far == null
                || !near.key().equals(far.key())
                || !near.key().format().isComparable()
                || !Comparison.areComparable(near.type(), far.type())) {
            throw cannotCompare(
                    "foreign key " + name,
                    requireNonNull(near == null ? far : near).name());
        }
        // The database carries out an action by itself, on the cell alone.
        boolean writes = "cnd".indexOf(onUpdate) >= 0 || "nd".indexOf(onDelete) >= 0;
        if (writes && near.facets().size() > 1) {
            throw cannotAct(near, "keep the hidden companions in step", "Give the column only equality or order");
        }
        if (writes && near.isChecked()) {
            throw cannotAct(near, "apply the checks", "Move the checks to the referenced column");
        }
        if ((onUpdate == 'd' || onDelete == 'd') && near.appliedDefault() != null) {
            throw cannotAct(near, "apply the default", "Drop the default");
        }
        if (onUpdate == 'c' && !BuiltinTypes.alwaysFits(far.type(), near.type())) {
            throw cannotAct(near, "convert a value to the type", "Give both ends the same type");
        }
    }

    public static SqlException cannotCompare(String key, String column) {
        return SqlException.refusal(
                key + " cannot compare the cells of encrypted column " + column + " with its other end",
                "Both ends need the label equality or order, and types that compare exactly.");
    }

    private SqlException cannotAct(EncryptedColumn column, String what, String remedy) {
        return SqlException.refusal(
                "the action of foreign key %s writes encrypted column %s, and cannot %s"
                        .formatted(name, column.name(), what),
                remedy + ", or use NO ACTION, RESTRICT or ON DELETE CASCADE.");
    }
}
