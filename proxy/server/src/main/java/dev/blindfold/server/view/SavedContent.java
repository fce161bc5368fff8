package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.Indexes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.secrecy.PlainTarget;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rows and indexes of a materialized view that is going to be made again. */
final class SavedContent {
    private static final String INDEXES = """
            SELECT blindfold.pg_get_indexdef(indexrelid),
                   format('COMMENT ON INDEX %s IS %L', indexrelid::regclass, obj_description(indexrelid, 'pg_class'))
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid
            WHERE indrelid = $1 AND NOT starts_with(relname, 'bf$') ORDER BY indexrelid""";

    private static final String UNIQUE = """
            SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])
            WHERE indrelid = $1 AND indisunique""";

    private final Relation view;
    private final List<String> unique;
    private final List<Row> indexes;
    private final boolean populated;
    private @Nullable Relation rows;

    private SavedContent(Relation view, List<String> unique, List<Row> indexes, boolean populated) {
        this.unique = unique;
        this.view = view;
        this.indexes = indexes;
        this.populated = populated;
    }

    static SavedContent of(SchemaWork work, Relation view) {
        String oid = SchemaWork.oid(view.oid());
        return new SavedContent(
                view,
                work.texts(UNIQUE, oid),
                work.query(INDEXES, oid),
                work.query("SELECT relispopulated FROM pg_class WHERE oid = $1", oid)
                        .getFirst()
                        .flag(0));
    }

    /** The columns of its unique indexes. */
    Set<String> unique() {
        return Set.copyOf(unique);
    }

    SavedContent comparing(List<String> columns) {
        return new SavedContent(view, Lists.concat(unique, columns), indexes, populated);
    }

    /** Copies the rows, which may be older than those of the view's tables. */
    void keep(SchemaWork work) {
        if (populated && view.hazard() == null) {
            Name name = new Name(null, "bf$kept" + SchemaWork.oid(view.oid()));
            rows = MaterializedViews.copy(work, view, new Destination(name, "TEMPORARY", List.of(), ""), true);
        }
    }

    /** The view gets its owner back in between, since its query has to run with that role's rights. */
    void restore(SchemaWork work, int oid, Runnable handOver) {
        work.internally(() -> {
            Optional<ViewDefinition> definition = work.editor().view(oid);
            boolean filled = rows != null && definition.isPresent() && refill(work, work.relation(oid), rows);
            if (rows != null) {
                MaterializedViews.drop(work, rows);
            }
            for (Row index : indexes) {
                work.asBound(() -> Indexes.create(work, ParsedStatement.parse(index.text(0))));
                work.execute(index.text(1));
            }
            handOver.run();
            if (populated && !filled) {
                definition.ifPresentOrElse(
                        it -> MaterializedViews.refresh(work, work.relation(oid), it, false),
                        () -> work.execute(
                                "REFRESH MATERIALIZED VIEW " + view.name().sql()));
            }
        });
    }

    /** False if a column of the view has become plain, which no copy of a secret may. */
    private static boolean refill(SchemaWork work, Relation view, Relation rows) {
        try {
            MaterializedViews.feed(
                    work,
                    view,
                    (Query) WrittenQuery.parse("TABLE " + rows.name().sql()).tree(),
                    false);
            return true;
        } catch (SqlException e) {
            if (PlainTarget.behind(e).isEmpty()) {
                throw e;
            }
            return false;
        }
    }
}
