package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.RowTypes;
import dev.blindfold.server.table.SavedIndex;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Shards;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A column that an unfinished job is changing. All that the job has made is the column's new entry and its {@link
 * RewriteStage}, whose comment holds this record.
 *
 * @param entry the id of the new entry
 * @param stamp a digest of all that the new entry was worked out from
 * @param job what the operator asked for
 */
record JobColumn(int entry, TableColumn.Id column, String stamp, String job) {
    /** A stage with no note, or a note of another format, gets a stamp that nothing has. */
    private static final String ALL = """
            SELECT substr(relname, 10), coalesce(note ->> 'table', '0'), coalesce(note ->> 'column', ''),
                   coalesce(note ->> 'stamp', ''), coalesce(note ->> 'job', '')
            FROM pg_class, LATERAL (SELECT substring(obj_description(oid, 'pg_class') FROM '^blindfold job 1 (.*)')::jsonb) notes (note)
            WHERE relnamespace = 'blindfold'::regnamespace AND relkind = 'r' AND relname ~ '^bf[$]stage[$][0-9]{1,9}$' ORDER BY oid""";

    private static final String NOTE = """
            SELECT 'blindfold job 1 ' || jsonb_build_object('table', $1::oid, 'column', $2::text, 'stamp', $3::text, 'job', $4::text)::text""";

    /** Also the copies of whole tables that a job of the first release has left. */
    private static final String LEFT = """
            SELECT oid::regclass FROM pg_class
            WHERE relnamespace = 'blindfold'::regnamespace AND relkind = 'r' AND relname ~ '^bf[$](stage|shadow)[$][0-9]+$'""";

    /** A restore gives the stage another OID, and the rows other places. */
    private static final String STAMP = """
            SELECT encode(sha256(convert_to(concat_ws(' ', $3::regclass::oid, attnum, atttypid, atttypmod, attcollation, attinhcount,
                (SELECT array_agg((oid, enumlabel, enumsortorder) ORDER BY oid) FROM pg_enum WHERE enumtypid = $4),
                $5::text), 'UTF8')), 'hex')
            FROM pg_attribute WHERE attrelid = $1 AND attname = $2""";

    static List<JobColumn> all(SchemaWork work) {
        return work.query(ALL).stream()
                .map(row -> new JobColumn(
                        row.integer(0), new TableColumn.Id(row.integer(1), row.text(2)), row.text(3), row.text(4)))
                .toList();
    }

    /** Makes an empty stage for each change. What the switch would refuse is better found before the work than after. */
    static void begin(SchemaWork work, String job, List<Change> changes) {
        List<TableColumn> columns = changes.stream().map(Change::column).toList();
        columns.forEach(column -> refuseObstacles(work, column));
        SavedIndex.affectedBy(work, changes);
        SavedView.affectedBy(work, columns);
        for (Change change : changes) {
            RewriteStage.lasting(work, change).createLasting();
            TableColumn.Id column = change.column().id();
            String note = work.texts(NOTE, SchemaWork.oid(column.table()), column.name(), stampOf(work, change), job)
                    .getFirst();
            work.execute("COMMENT ON TABLE %s IS %s"
                    .formatted(
                            RewriteStage.nameFor(requireNonNull(change.target()).id())
                                    .sql(),
                            SqlText.literal(note)));
        }
    }

    /** Drops all that unfinished jobs have made, and returns whether there was any. */
    static boolean dropAll(SchemaWork work) {
        List<String> left = work.texts(LEFT);
        left.forEach(table -> work.execute("DROP TABLE " + table));
        work.changed();
        return !left.isEmpty();
    }

    /** The change, unless the column is not as it was when the job began. Its table then stays as it is until commit. */
    Optional<Change> change(SchemaWork work) {
        Optional<Relation> table = work.editor().relation(column.table());
        if (table.isEmpty()) {
            return Optional.empty();
        }
        work.execute("SELECT FROM ONLY " + table.get().name().sql() + " WHERE false");
        Relation locked = work.relation(column.table());
        return locked.column(column.name())
                .map(found -> new TableColumn(locked, found))
                .flatMap(found -> work.editor()
                        .column(entry)
                        .filter(target -> target.name().equals(found.toString()))
                        .map(target -> new Change(found, target)))
                .filter(change -> stampOf(work, change).equals(stamp));
    }

    private static void refuseObstacles(SchemaWork work, TableColumn column) {
        Shards.refuseChange(work, column);
        Dependents.refuse(work, column);
        RowTypes.requireUnused(work, column.table());
        if (work.query(
                        "SELECT row_security_active($1::oid)",
                        SchemaWork.oid(column.table().oid()))
                .getFirst()
                .flag(0)) {
            throw SqlException.refusal(
                    "column " + column + " cannot be read while in use, because row-level security hides rows",
                    "Add --offline, which blocks the table meanwhile.");
        }
    }

    private static String stampOf(SchemaWork work, Change change) {
        TableColumn column = change.column();
        EncryptedColumn source = column.encrypted();
        EncryptedColumn target = requireNonNull(change.target());
        List<Integer> sharers = work.context().catalog().encryptedColumns().stream()
                .filter(other -> other.key().equals(target.key())
                        || (source != null && other.key().equals(source.key()))
                        || (target.label().key() != null
                                && target.label().key().equals(other.label().key())))
                .map(EncryptedColumn::id)
                .sorted()
                .toList();
        List<Object> facts = List.of(
                source == null ? "" : LabelParser.print(source.label()),
                column.column().type().modifier(),
                ColumnRules.of(work, column),
                sharers,
                ForeignKey.touching(work, column).stream()
                        .map(ForeignKey::pairs)
                        .toList());
        // The rows that are staged have been bound to the columns that had these names.
        String identity = target.label().row().stream()
                .map(name -> " "
                        + column.table()
                                .column(name)
                                .map(Relation.Column::number)
                                .orElse(0))
                .collect(Collectors.joining());
        return work.texts(
                        STAMP,
                        SchemaWork.oid(column.table().oid()),
                        column.name(),
                        RewriteStage.nameFor(target.id()).sql(),
                        SchemaWork.oid(column.column().type().oid()),
                        facts + identity)
                .getFirst();
    }
}
