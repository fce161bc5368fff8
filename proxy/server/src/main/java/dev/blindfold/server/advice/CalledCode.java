package dev.blindfold.server.advice;

import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.relabel.Rehearsal;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.sql.routine.SecretCopies;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the statements that one runs in its turn, in the routines that it calls and the triggers that it fires. */
final class CalledCode {
    private final Rehearsal session;
    private final Map<String, List<StoredRoutine>> routines;
    private final Map<Integer, List<StoredTrigger>> triggers;

    /** By routine or trigger, under the labels that are supposed now. */
    private final Map<Object, List<SecretCopies.Part>> known = new HashMap<>();

    CalledCode(Rehearsal session) {
        this.session = session;
        routines = StoredRoutine.mentioning(session.database(), List.of("")).stream()
                .filter(routine -> !routine.code().isTrigger())
                .collect(Collectors.groupingBy(StoredRoutine::name));
        triggers =
                StoredTrigger.all(session.database()).stream().collect(Collectors.groupingBy(StoredTrigger::relation));
    }

    /** Call it when other labels are supposed. */
    void forget() {
        known.clear();
    }

    /** At any depth. Overloads all count, since a recorded call has lost its arguments' types. */
    List<SecretCopies.Part> of(ParsedStatement source, @Nullable Bound bound) {
        Set<SecretCopies.Part> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<SecretCopies.Part> found = new ArrayList<>();
        nextTo(source, bound).stream().filter(seen::add).forEach(found::add);
        for (int index = 0; index < found.size(); index++) {
            SecretCopies.Part part = found.get(index);
            nextTo(part.source(), part.bound()).stream().filter(seen::add).forEach(found::add);
        }
        return found;
    }

    private List<SecretCopies.Part> nextTo(ParsedStatement source, @Nullable Bound bound) {
        List<SecretCopies.Part> found = new ArrayList<>();
        Catalog catalog = session.catalog();
        for (Name name : Spellings.routines(source)) {
            routines.getOrDefault(name.name(), List.of())
                    .forEach(it -> found.addAll(read(it, () -> SecretCopies.statementsOf(it.code(), catalog))));
        }
        if (bound != null && !triggers.isEmpty()) {
            for (Write write : Trees.inventory(bound.statement()).writes()) {
                Relation table = bound.table(write.table());
                triggers.getOrDefault(table.oid(), List.of()).stream()
                        .filter(it -> it.declared().events().stream().anyMatch(event -> mayCause(write, event)))
                        .forEach(it ->
                                found.addAll(read(it, () -> SecretCopies.statementsOf(it.declared(), table, catalog))));
            }
        }
        return found;
    }

    /** Code that cannot be read, such as that of another language, has none. */
    private List<SecretCopies.Part> read(Object code, Supplier<List<SecretCopies.Part>> reader) {
        return known.computeIfAbsent(code, _ -> {
            List<SecretCopies.Part> statements = new ArrayList<>();
            session.attempt(() -> statements.addAll(reader.get()));
            return statements;
        });
    }

    private static boolean mayCause(Write write, Trigger.Event event) {
        return switch (write) {
            case Write.Insert it ->
                event == Trigger.Event.INSERT || (it.onConflict() != null && event == Trigger.Event.UPDATE);
            case Write.Update _ -> event == Trigger.Event.UPDATE;
            case Write.Delete _ -> event == Trigger.Event.DELETE;
            case Write.Merge _ -> true;
        };
    }
}
