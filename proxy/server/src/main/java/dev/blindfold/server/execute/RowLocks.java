package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.plan.Locks;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs a {@link Plan.Locked}: judges, locks the rows that pass, and judges again those that have changed. */
final class RowLocks {
    /** A row that has passed, and the version of each locked table's row in it, which is missing if there is none. */
    private static final class Candidate {
        final Row judged;
        final Map<Locks.Table, RowVersions.Address> versions = new HashMap<>();
        boolean changed;
        boolean skipped;

        Candidate(Row judged, List<Locks.Table> tables) {
            this.judged = judged;
            for (Locks.Table table : tables) {
                if (!judged.isNull(table.address())) {
                    versions.put(
                            table,
                            new RowVersions.Address(judged.text(table.address()), judged.text(table.address() + 1)));
                }
            }
        }
    }

    private final Context context;
    private final Execution execution;
    private final Plan judge;
    private final Locks locks;
    private final Formats formats;

    RowLocks(Context context, Execution execution, Plan.Locked plan, Formats wanted) {
        this.context = context;
        this.execution = execution;
        this.judge = plan.judge();
        this.locks = plan.locks();
        if (!wanted.fits(locks.width())) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "bind message has the wrong number of result formats");
        }
        Set<Integer> partners =
                locks.partners().stream().map(Locks.Partner::output).collect(Collectors.toSet());
        formats = new Formats(
                Lists.generate(locks.returned(), i -> i < locks.width() ? wanted.isBinary(i) : partners.contains(i)));
    }

    String run(Consumer<Row> sink) {
        List<Row> judged = new ArrayList<>();
        List<Row> locked = new ArrayList<>();
        long offset;
        // An open portal's snapshot keeps the judged versions, and so the way to their successors, from being pruned.
        try (var _ = context.database().open(Request.of("SELECT"))) {
            Budget budget = execution.budget();
            execution.run(judge, formats, row -> judged.add(budget.count(row)));
            offset = bound(judged, locks.offset(), 0, "OFFSET", "2201X");
            long wanted = offset + bound(judged, locks.count(), Integer.MAX_VALUE, "LIMIT", "2201W");
            int next = 0;
            do {
                int end = (int) Math.min(judged.size(), next + wanted - locked.size());
                locked.addAll(settle(Lists.map(judged.subList(next, end), row -> new Candidate(row, locks.tables()))));
                next = end;
            } while (next < judged.size() && locked.size() < wanted);
        }
        List<Row> result = locked.subList((int) Math.min(offset, locked.size()), locked.size());
        result.forEach(sink);
        return "SELECT " + result.size();
    }

    private static long bound(List<Row> judged, int output, long otherwise, String clause, String state) {
        if (output < 0 || judged.isEmpty() || judged.getFirst().isNull(output)) {
            return otherwise;
        }
        long bound = judged.getFirst().number(output);
        if (bound < 0) {
            throw new SqlException(state, clause + " must not be negative");
        }
        return Math.min(bound, Integer.MAX_VALUE);
    }

    private List<Row> settle(List<Candidate> candidates) {
        locks.tables().stream().filter(table -> !table.lock().isEmpty()).forEach(table -> lock(table, candidates));
        List<Row> rows = new ArrayList<>();
        for (Candidate it : candidates) {
            if (it.skipped) {
                continue;
            }
            if (!it.changed) {
                rows.add(new Row(it.judged.values().subList(0, locks.width())));
            } else if (locks.keepsUnmatched()
                    || it.versions.size() == locks.tables().size()) {
                recheck(it, rows::add);
            }
        }
        return rows;
    }

    /** Asks even if there is no row, so that the database checks the privilege. */
    private void lock(Locks.Table table, List<Candidate> candidates) {
        RowVersions versions = new RowVersions(context, table);
        List<Candidate> pending = candidates.stream()
                .filter(it -> !it.skipped && it.versions.containsKey(table))
                .toList();
        do {
            Set<Integer> locked = versions.lock(addresses(pending, table));
            List<Candidate> missed = IntStream.range(0, pending.size())
                    .filter(i -> !locked.contains(i))
                    .mapToObj(pending::get)
                    .toList();
            Iterator<Optional<RowVersions.Address>> latest = missed.isEmpty()
                    ? Collections.emptyIterator()
                    : versions.latest(addresses(missed, table)).iterator();
            pending = new ArrayList<>();
            for (Candidate it : missed) {
                RowVersions.Address now = latest.next().orElse(null);
                if (now == null) {
                    it.changed = true;
                    it.versions.remove(table);
                } else if (now.equals(it.versions.put(table, now))) {
                    // SKIP LOCKED or a policy has passed it over.
                    it.skipped = !table.lenient();
                } else {
                    it.changed = true;
                    pending.add(it);
                }
            }
        } while (!pending.isEmpty());
    }

    private static List<RowVersions.Address> addresses(List<Candidate> candidates, Locks.Table table) {
        return Lists.map(candidates, it -> requireNonNull(it.versions.get(table)));
    }

    private void recheck(Candidate candidate, Consumer<Row> sink) {
        Plan recheck = locks.recheck();
        if (recheck == null) {
            throw RowVersions.changed();
        }
        List<Parameter> arguments = new ArrayList<>();
        for (Locks.Table table : locks.tables()) {
            RowVersions.Address version = candidate.versions.get(table);
            arguments.add(new Parameter(
                    SqlType.OID, false, version == null ? null : version.table().getBytes(UTF_8)));
            arguments.add(new Parameter(
                    SqlType.TID, false, version == null ? null : version.tuple().getBytes(UTF_8)));
        }
        for (Locks.Partner it : locks.partners()) {
            arguments.add(new Parameter(it.type(), formats.isBinary(it.output()), candidate.judged.raw(it.output())));
        }
        execution
                .withArguments(locks.firstArgument(), arguments)
                .run(recheck, new Formats(Lists.generate(locks.width(), formats::isBinary)), sink);
    }
}
