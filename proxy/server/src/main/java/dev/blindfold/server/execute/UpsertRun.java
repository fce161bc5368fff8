package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Runs an upsert row by row, and makes the checks that the database makes only within one statement. */
final class UpsertRun {
    private record Address(String table, String tuple) {}

    private final Context context;
    private final Execution execution;
    private final Plan.Upsert plan;
    private final Formats formats;
    private final Consumer<Row> sink;
    private final Set<Address> written = new HashSet<>();

    UpsertRun(Context context, Execution execution, Plan.Upsert plan, Formats wanted, Consumer<Row> sink) {
        if (plan.width() > 0 && !wanted.fits(plan.width())) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "bind message has the wrong number of result formats");
        }
        this.context = context;
        this.execution = execution;
        this.plan = plan;
        this.formats = new Formats(Lists.concat(Lists.generate(plan.width(), wanted::isBinary), List.of(false, false)));
        this.sink = sink;
    }

    String run() {
        for (Plan.UpsertRow row : plan.rows()) {
            if (write(row.insert()).isPresent()) {
                continue;
            }
            Address locked = locked();
            if (written.contains(locked)) {
                throw new SqlException(
                        SqlState.CARDINALITY_VIOLATION,
                        "ON CONFLICT DO UPDATE command cannot affect row a second time");
            }
            if (write(row.update())
                    .filter(it -> !it.table().equals(locked.table()))
                    .isPresent()) {
                throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "invalid ON UPDATE specification")
                        .with(SqlException.DETAIL, "The updated row would move to another partition.");
            }
        }
        return "INSERT 0 " + written.size();
    }

    private Optional<Address> write(Plan step) {
        List<Address> addresses = new ArrayList<>();
        int width = plan.width();
        execution.run(step, formats, row -> {
            addresses.add(new Address(row.text(width), row.text(width + 1)));
            if (width > 0) {
                sink.accept(new Row(row.values().subList(0, width)));
            }
        });
        written.addAll(addresses);
        return addresses.stream().findFirst();
    }

    private Address locked() {
        String noted = context.database()
                .query("SELECT pg_catalog.current_setting($1)", Plan.Upsert.LOCKED)
                .getFirst()
                .text(0);
        int space = noted.indexOf(' ');
        return new Address(noted.substring(0, space), noted.substring(space + 1));
    }
}
