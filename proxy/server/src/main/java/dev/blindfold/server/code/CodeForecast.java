package dev.blindfold.server.code;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.routine.SecretCopies;
import dev.blindfold.sql.secrecy.SecretCopy;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What {@link Relocation} would decide of all the database's code, under the labels that the catalog supposes. */
public final class CodeForecast {
    public enum Fate {
        MOVES,
        /** It stays in the database, and using it is refused. */
        UNUSABLE,
        /** Its table cannot be labelled. */
        BLOCKS
    }

    /** What becomes of some code. The table is the OID of a trigger's, or 0. */
    public record Verdict(String code, Fate fate, String reason, int table) {}

    /** Code on the trusted side that writes a secret to a plain column. */
    public record Copy(String code, SecretCopy copy) {}

    private static final String NOT_OWNED = ", and the proxy's role does not own it";

    private final SchemaWork work;
    private final Verdicts judge;
    private final List<Verdict> verdicts = new ArrayList<>();
    private final List<Copy> copies = new ArrayList<>();

    public CodeForecast(SchemaWork work) {
        this.work = work;
        judge = work.context().catalog().bodies().asDeclared();
        SqlChannel database = work.context().database();
        StoredRoutine.mentioning(database, List.of("")).stream()
                .filter(routine ->
                        !routine.code().isTrigger() && !routine.code().result().is(Code.EVENT_TRIGGER))
                .forEach(this::foresee);
        StoredTrigger.all(database).stream()
                .collect(Collectors.groupingBy(StoredTrigger::root, LinkedHashMap::new, Collectors.toList()))
                .values()
                .forEach(this::foresee);
    }

    /** Leaves out the code that has moved already. */
    public List<Verdict> verdicts() {
        return verdicts;
    }

    public List<Copy> copies() {
        return copies;
    }

    private void foresee(StoredRoutine routine) {
        Verdicts.Need need = judge.of(routine).orElse(null);
        if (need == null) {
            return;
        }
        boolean moves = Relocation.moves(work, routine, need);
        if (moves && (routine.replaceable() || routine.moved())) {
            if (!routine.moved()) {
                verdicts.add(new Verdict(routine.toString(), Fate.MOVES, need.reason(), 0));
            }
            SecretCopies.inRoutine(routine.code(), work.context().catalog())
                    .forEach(copy -> copies.add(new Copy(routine.toString(), copy)));
        } else if (need.kind() != Verdicts.Need.Kind.POSSIBLE) {
            verdicts.add(new Verdict(routine.toString(), Fate.UNUSABLE, need.reason() + (moves ? NOT_OWNED : ""), 0));
        }
    }

    private void foresee(List<StoredTrigger> family) {
        Set<Trigger.Event> events = EnumSet.noneOf(Trigger.Event.class);
        Map<String, String> reasons = new HashMap<>();
        for (StoredTrigger trigger : family) {
            judge.of(trigger).ifPresent(need -> {
                if (need.kind() != Verdicts.Need.Kind.UNMET) {
                    events.addAll(trigger.declared().events());
                    reasons.putIfAbsent(trigger.name(), need.reason());
                } else if (!trigger.isCopy()) {
                    add(
                            trigger,
                            work.relation(trigger.relation()).isEncrypted() ? Fate.BLOCKS : Fate.UNUSABLE,
                            need.reason());
                }
            });
        }
        for (StoredTrigger trigger :
                Relocation.sharing(family.stream().filter(it -> !it.isCopy()).toList(), events)) {
            String reason = reasons.getOrDefault(trigger.name(), "it has to fire in order with one that moves");
            if (!trigger.moved()) {
                add(
                        trigger,
                        trigger.replaceable() ? Fate.MOVES : Fate.UNUSABLE,
                        reason + (trigger.replaceable() ? "" : NOT_OWNED));
            }
            SecretCopies.inTrigger(
                            trigger.declared(),
                            work.relation(trigger.relation()),
                            work.context().catalog())
                    .forEach(copy -> copies.add(new Copy(trigger.toString(), copy)));
        }
    }

    private void add(StoredTrigger trigger, Fate fate, String reason) {
        verdicts.add(new Verdict(trigger.toString(), fate, reason, trigger.relation()));
    }
}
