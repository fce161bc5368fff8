package dev.blindfold.sql.planner;

import dev.blindfold.sql.bind.Omission;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.sql.write.Sequences;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What a write must not do, however it is planned. */
final class WriteRefusals {
    private final Analysis analysis;
    private final Write write;
    private final Relation table;
    private final List<Write.Assignment> stored;

    private WriteRefusals(Analysis analysis, Write write) {
        this.analysis = analysis;
        this.write = write;
        this.table = analysis.bound().table(write.table());
        this.stored = Writes.stored(write);
    }

    static void check(Analysis analysis, Write write) {
        WriteRefusals refusals = new WriteRefusals(analysis, write);
        refusals.decryptingIntoPlainColumns();
        refusals.fillingUngrantedColumns();
        refusals.sharingSequences();
    }

    private void decryptingIntoPlainColumns() {
        for (Write.Assignment it : stored) {
            Optional<EncryptedColumn> origin = analysis.secrets().origin(it.value());
            if (origin.isPresent() && !isEncrypted(it)) {
                throw Writes.intoPlainColumn(origin.get(), table, it.column());
            }
        }
    }

    private void fillingUngrantedColumns() {
        for (String name : inserted().flatMap(List::stream).toList()) {
            EncryptedColumn column = analysis.bound().written(write, name).encrypted();
            if (column != null
                    && Omission.needsValue(column)
                    && analysis.writeFacts(table).ungranted().contains(name)) {
                throw Writes.ungranted(column);
            }
        }
    }

    /** An encrypted column's values are all computed first, where PostgreSQL goes row by row. */
    private void sharingSequences() {
        for (Write.Assignment it : stored) {
            Set<String> own = isEncrypted(it) ? Sequences.given("nextval", it.value()) : Set.of();
            if (!own.isEmpty() && plainSequences().stream().anyMatch(own::contains)) {
                throw SqlException.refusal(
                        "encrypted column " + table.name().name() + "." + it.column()
                                + " cannot draw from a sequence that a plain column of the write draws from",
                        "Give the column a sequence of its own.");
            }
        }
    }

    private Set<String> plainSequences() {
        Set<String> found = new HashSet<>();
        stored.stream()
                .filter(it -> !isEncrypted(it))
                .forEach(it -> found.addAll(Sequences.given("nextval", it.value())));
        analysis.writeFacts(table).sequences().forEach((name, sequences) -> {
            if (inserted().anyMatch(names -> !names.contains(name))
                    || stored.contains(Write.Assignment.of(name, Expr.Keyword.DEFAULT))) {
                sequences.forEach(sequence -> found.add(sequence.toLowerCase(Locale.ROOT)));
            }
        });
        return found;
    }

    /** The columns that are named by the INSERT, or by each INSERT of a MERGE. */
    private Stream<List<String>> inserted() {
        return switch (write) {
            case Write.Insert it -> Stream.of(it.columns());
            case Write.Merge it ->
                it.clauses().stream()
                        .filter(when -> when.action() == Write.When.Action.INSERT)
                        .map(when -> when.assignments().stream()
                                .map(Write.Assignment::column)
                                .toList());
            case Write.Update _, Write.Delete _ -> Stream.empty();
        };
    }

    private boolean isEncrypted(Write.Assignment assignment) {
        return analysis.bound().written(write, assignment.column()).encrypted() != null;
    }
}
