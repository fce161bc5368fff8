package dev.blindfold.server.relabel;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ObjectCensus;
import dev.blindfold.server.largeobject.LargeObjects;
import dev.blindfold.server.lookup.ObjectKeys;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * What labels do to large objects. A column of type oid only names its values, so its label encrypts the objects and
 * leaves the numbers for vacuumlo and lo_manage to read.
 */
public final class ObjectLabels {
    private static final String MARK =
            "SELECT label, mark FROM blindfold.object_labels() WHERE objoid = $1 AND attname = $2";

    private final SchemaWork work;
    private final ObjectKeys keys;

    public ObjectLabels(SchemaWork work) {
        this.work = work;
        keys = work.context().catalog().objectKeys();
    }

    static boolean namesObjects(Relation.Column column) {
        return column.type().is(SqlType.OID);
    }

    Optional<Label> labelOf(TableColumn column) {
        return mark(column).map(row -> LabelParser.parse(row.text(0)));
    }

    /** The caller has seized the table. Giving a column its label again encrypts the objects that are still plain. */
    void label(TableColumn column, Label label) {
        LabelParser.check(label, column.toString(), SqlType.OID, Collation.C, UserTypes.NONE);
        dropMark(column);
        Name table = column.table().name();
        String mark = new Name(table.schema(), "bf$objects$" + UUID.randomUUID()).sql();
        work.execute("CREATE STATISTICS %s ON (%s IS NULL) FROM %s".formatted(mark, column.quoted(), table.sql()));
        work.execute("COMMENT ON STATISTICS " + mark + " IS " + SqlText.literal(LabelParser.print(label)));
        work.editor().endVacancy(column.table(), column.name());
        keys.current();
        change(named(column, "m.oid", "true"), new LargeObjects(work.context())::encrypt);
    }

    /**
     * Runs an ALTER TABLE. No mark outlasts a drop or another type, so the label passes to the column that has the name
     * afterwards, or waits for one.
     */
    public String keepThrough(TableAlteration alter, Supplier<String> run) {
        Relation table = work.find(alter.table()).orElse(null);
        if (table == null) {
            return run.get();
        }
        Map<TableColumn, Label> labels = new LinkedHashMap<>();
        alter.actions().stream()
                .filter(action ->
                        action instanceof TableAlteration.DropColumn || action instanceof TableAlteration.SetType)
                .flatMap(action -> table.column(((TableAlteration.OnColumn) action).column()).stream())
                .filter(ObjectLabels::namesObjects)
                .map(column -> new TableColumn(table, column))
                .forEach(column -> labelOf(column).ifPresent(label -> labels.put(column, label)));
        if (labels.isEmpty()) {
            return run.get();
        }
        work.seize(table.oid());
        labels.keySet().forEach(this::dropMark);
        String tag = run.get();
        work.changed();
        labels.forEach((former, label) -> {
            Relation altered = work.relation(table.oid());
            if (altered.column(former.name()).isPresent()) {
                new Labelling(work).label(TableColumn.of(altered, former.name()), label);
            } else {
                work.editor().vacate(altered, former.name(), label);
            }
        });
        return tag;
    }

    /** Hibernate keeps the number of a {@code @Lob} string's object in a column of text. */
    void encryptNamedByText(TableColumn column) {
        if (Family.of(column.column().type()) == Family.TEXT
                && !work.query("SELECT FROM pg_largeobject_metadata LIMIT 1").isEmpty()) {
            change(named(column, "m.oid::text", ObjectCensus.MAY_WRITE), new LargeObjects(work.context())::encrypt);
        }
    }

    void dropMark(TableColumn column) {
        mark(column).ifPresent(row -> work.execute("DROP STATISTICS " + row.text(1)));
    }

    /** Objects are encrypted whichever column has a label, so they are decrypted when none has. */
    void decryptIfLast() {
        if (!keys.areInUse()
                || !work.query("SELECT FROM blindfold.all_labels() LIMIT 1").isEmpty()) {
            return;
        }
        keys.release();
        change(
                work.query(
                        "SELECT oid FROM pg_largeobject_metadata m WHERE " + ObjectCensus.MAY_WRITE + " ORDER BY oid"),
                new LargeObjects(work.context())::decrypt);
        if (!work.query("SELECT FROM pg_largeobject_metadata m WHERE NOT " + ObjectCensus.MAY_WRITE + " LIMIT 1")
                .isEmpty()) {
            work.context()
                    .notice(
                            "WARNING",
                            new SqlException("01000", "large objects of other owners were not decrypted")
                                    .with(
                                            SqlException.HINT,
                                            "As each owner, or as a superuser, label a column and remove its label."));
        }
    }

    private List<Row> named(TableColumn column, String number, String condition) {
        return work.query(
                "SELECT m.oid FROM pg_largeobject_metadata m WHERE %s AND %s IN (SELECT t.%s FROM %s t) ORDER BY 1"
                        .formatted(
                                condition,
                                number,
                                column.quoted(),
                                column.table().name().sql()));
    }

    private static void change(List<Row> objects, IntConsumer action) {
        objects.forEach(row -> action.accept(row.integer(0)));
    }

    private Optional<Row> mark(TableColumn column) {
        return work.query(MARK, SchemaWork.oid(column.table().oid()), column.name()).stream()
                .findFirst();
    }
}
