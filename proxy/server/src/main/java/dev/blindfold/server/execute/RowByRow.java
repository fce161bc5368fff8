package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Makes up for writing each row of a statement by itself, so that the database takes it for several statements. */
final class RowByRow {
    /** The constraints that PostgreSQL tests after the last row, and that a later row of the same table may satisfy. */
    private static final String TESTED_LAST = """
            SELECT conname FROM pg_catalog.pg_constraint
            WHERE conrelid OPERATOR(pg_catalog.=) $1 AND CASE WHEN confrelid OPERATOR(pg_catalog.=) 0
                THEN condeferrable ELSE confrelid OPERATOR(pg_catalog.=) conrelid END""";

    private static final char CONSTRAINT = 'n';

    private final Context context;
    private final Relation table;
    private final RowLoader loader;
    private final Pipeline.@Nullable Conflicts conflicts;

    /** Where the rows are that an upsert has written so far. */
    private final Set<List<ByteBuffer>> written = new HashSet<>();

    private @Nullable List<String> testedLast;

    RowByRow(Context context, Relation table, RowLoader loader, Pipeline.@Nullable Conflicts conflicts) {
        this.context = context;
        this.table = table;
        this.loader = loader;
        this.conflicts = conflicts;
    }

    /** Has a row written that is not the last. The work says whether it was. */
    void early(StagedRow row, BooleanSupplier work) {
        if (testedLast == null) {
            testedLast = Lists.map(
                    context.database().queryRepeated(TESTED_LAST, Integer.toUnsignedString(table.oid())),
                    it -> it.text(0));
        }
        boolean wasWritten;
        try {
            wasWritten = work.getAsBoolean();
        } catch (SqlException e) {
            String constraint = e.fields().get(CONSTRAINT);
            throw testedLast.contains(constraint)
                    ? SqlException.refusal(
                            "a trigger of %s uses encrypted columns and reads tables, so rows are written one by one, and constraint %s fails before the last"
                                    .formatted(table.name().name(), constraint),
                            "Write the rows in an order that keeps the constraint, or defer it with SET CONSTRAINTS.")
                    : e;
        }
        if (wasWritten && conflicts != null && conflicts.locate() != null) {
            loader.fill(conflicts.locate(), List.of(row));
            addressOf(row).ifPresent(written::add);
        }
    }

    /** Whether the row that is in the way of this one is the statement's own work. */
    boolean meetsEarlier(StagedRow row) {
        return addressOf(row).filter(written::contains).isPresent();
    }

    private Optional<List<ByteBuffer>> addressOf(StagedRow row) {
        Pipeline.Conflicts columns = requireNonNull(conflicts);
        return Optional.ofNullable(row.get(columns.tuple()))
                .map(tuple ->
                        List.of(ByteBuffer.wrap(requireNonNull(row.get(columns.table()))), ByteBuffer.wrap(tuple)));
    }
}
