package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.ColumnReader;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A table that holds what a column is to store, until a {@link TableRewrite} takes it from there. A row is known by its
 * file, its place and the transaction that wrote it, so no trigger has to log the changes made meanwhile.
 */
final class RewriteStage {
    static final String PREFIX = "bf$stage$";

    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String UNSTAGED = """
            NOT EXISTS (SELECT FROM %s staged WHERE staged.place = bf$row.ctid AND staged.relation = bf$row.tableoid
                        AND staged.file = pg_relation_filenode(bf$row.tableoid) AND staged.version = bf$row.xmin)""";

    /**
     * The rewrite asks for rows in the order of their places, so a cursor mostly has the next one ready, at a fraction of
     * the cost of a query. The rewrite sees the newest rows, which a transaction with a fixed snapshot may not have read.
     */
    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String LOOK_UP = """
            CREATE FUNCTION %1$s(oid, tid) RETURNS %2$s LANGUAGE plpgsql STABLE AS $$
            DECLARE
                parts   refcursor := '%1$s';
                staged  record;
            BEGIN
                FETCH parts INTO staged;
                IF staged.relation = $1 AND staged.place = $2 THEN
                    RETURN staged.part;
                END IF;
                CLOSE parts;
                PERFORM %1$s(parts, $1, $2);
                FETCH parts INTO staged;
                IF staged.relation = $1 AND staged.place = $2 THEN
                    RETURN staged.part;
                END IF;
                RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update';
            END $$""";

    /** Opens that cursor at a row. A sort would read all the rest each time. */
    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String SEEK = """
            CREATE FUNCTION %s(parts refcursor, oid, tid) RETURNS void LANGUAGE plpgsql STABLE SET enable_sort = off SET jit = off AS $$
            BEGIN
                OPEN parts NO SCROLL FOR SELECT relation, place, part%d AS part FROM %s WHERE relation = $2 AND place >= $3 ORDER BY place;
            END $$""";

    private final SchemaWork work;
    private final Change change;
    private final Name name;
    private final List<Facet> facets;

    private RewriteStage(SchemaWork work, Change change, Name name) {
        this.work = work;
        this.change = change;
        this.name = name;
        facets = change.facets();
    }

    /** Where a job keeps the stage of an entry: in the proxy's schema, out of clients' sight. */
    static Name nameFor(int entry) {
        return new Name("blindfold", PREFIX + entry);
    }

    /** The stage of a job, which outlasts its transaction and its process. */
    static RewriteStage lasting(SchemaWork work, Change change) {
        return new RewriteStage(
                work, change, nameFor(requireNonNull(change.target()).id()));
    }

    /** A stage with every row of a table that the caller has seized: the one that a job began, or a temporary one. */
    static RewriteStage complete(SchemaWork work, Change change, int number) {
        EncryptedColumn target = change.target();
        if (target != null && isBegun(work, target)) {
            RewriteStage begun = lasting(work, change);
            begun.catchUp();
            return begun;
        }
        RewriteStage stage = new RewriteStage(work, change, new Name("pg_temp", PREFIX + "0" + number));
        stage.create("TEMPORARY", stage.partType());
        if (change.using() == null) {
            stage.fill("true", "true");
        } else {
            change.using().forEachBatch(work, requireNonNull(target), stage::insert);
        }
        return stage;
    }

    static boolean isBegun(SchemaWork work, EncryptedColumn target) {
        return work.query(
                        "SELECT to_regclass($1) IS NOT NULL",
                        nameFor(target.id()).sql())
                .getFirst()
                .flag(0);
    }

    /** The domain keeps the entry, its key and any splice pages in use. Unlogged, the table is in no publication. */
    void createLasting() {
        create("UNLOGGED", "blindfold." + requireNonNull(change.target()).domain());
    }

    /** The page after the last one that has a staged row. */
    long nextPage() {
        return work.query("SELECT coalesce((max(place)::text::point)[0]::bigint + 1, 0) FROM " + name.sql())
                .getFirst()
                .number(0);
    }

    /** Stages the rows of these pages, in the table and in each below it. Returns how many there were. */
    long fillPages(long first, long end) {
        return fill("bf$row.ctid >= '(%d,0)' AND bf$row.ctid < '(%d,0)'".formatted(first, end), "true");
    }

    /** Stages the rows that were written or moved since they were staged. Returns how many there were. */
    long catchUp() {
        return fill("true", UNSTAGED.formatted(name.sql()));
    }

    /** Makes the functions of {@link #content}. */
    void open() {
        for (int part = 0; part < facets.size(); part++) {
            work.execute(SEEK.formatted(lookUp(part), part, name.sql()));
            work.execute(LOOK_UP.formatted(lookUp(part), partType()));
            work.execute("SELECT %1$s('%1$s', 0, '(0,0)')".formatted(lookUp(part)));
        }
    }

    /** An expression on a row of the table, for what is staged of a facet. */
    String content(Facet facet) {
        return lookUp(facets.indexOf(facet)) + "(tableoid, ctid)";
    }

    /** Drops a stage that was opened. */
    void drop() {
        for (int part = 0; part < facets.size(); part++) {
            work.execute("CLOSE " + Name.quote(lookUp(part)));
            work.execute("DROP FUNCTION %1$s(oid, tid), %1$s(refcursor, oid, tid)".formatted(lookUp(part)));
        }
        work.execute("DROP TABLE " + name.sql());
    }

    /** A vacuum would hold the table when the switch wants to drop it. */
    private void create(String persistence, String cellType) {
        work.execute(("CREATE %s TABLE %s (relation oid, place tid, file oid, version xid, %s,"
                        + " CONSTRAINT %s PRIMARY KEY (relation, place))"
                        + " WITH (autovacuum_enabled = off, toast.autovacuum_enabled = off)")
                .formatted(
                        persistence,
                        name.sql(),
                        each(part -> "part" + part + " " + (part == 0 ? cellType : partType())),
                        Name.quote(name.name().replace(PREFIX, "bf$index$"))));
    }

    private long fill(String extent, String condition) {
        return new ColumnReader(work, change.column(), change.target()).forEachBatch(extent, condition, this::insert);
    }

    private void insert(ColumnReader.Batch batch) {
        boolean decrypts = change.target() == null;
        List<Map<Facet, byte[]>> sealed = decrypts ? List.of() : change.seal(work, batch);
        List<List<Parameter>> rows = new ArrayList<>();
        for (int index = 0; index < batch.places().size(); index++) {
            List<Parameter> row = new ArrayList<>(batch.places().get(index));
            for (Facet facet : facets) {
                row.add(Parameter.from(
                        decrypts ? batch.values().get(index) : sealed.get(index).get(facet)));
            }
            rows.add(row);
        }
        work.counter().ifPresent(counter -> counter.advance(rows.size()));
        work.runWithRows(
                values ->
                        "INSERT INTO %s %s ON CONFLICT (relation, place) DO UPDATE SET file = excluded.file, version = excluded.version, %s"
                                .formatted(name.sql(), values, each("part%1$d = excluded.part%1$d"::formatted)),
                rows);
    }

    private String partType() {
        return change.target() == null
                ? work.spelling(change.column().entry().type().unmodified())
                : "bytea";
    }

    private String lookUp(int part) {
        return "pg_temp." + Name.quote(name.name() + "$" + part);
    }

    private String each(IntFunction<String> item) {
        return IntStream.range(0, facets.size()).mapToObj(item).collect(Collectors.joining(", "));
    }
}
