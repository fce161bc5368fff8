package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Finds the triggers that the proxy has to fire for a write to a relation, and those that must stop the write. */
final class TriggerLookup {
    private static final Pattern NAMES_TABLE = Pattern.compile("(?i)\\btg_(table_name|table_schema|relname|relid)\\b");

    private final Described relation;
    private final Verdicts verdicts;
    private final Vouchers vouchers;
    private final List<StoredTrigger> reached;
    private final List<StoredTrigger> own;

    TriggerLookup(CatalogView session, Snapshot snapshot, Described relation, Verdicts.Reach reach, Verdicts verdicts) {
        this.relation = relation;
        this.verdicts = verdicts;
        vouchers = session.vouchers(snapshot);
        reached = StoredTrigger.on(session.database(), reach.triggered());
        session.witnesses().consult(Lists.map(reached, it -> it.function().name()));
        own = reached.stream()
                .filter(it -> it.relation() == relation.oid() && it.fires())
                .toList();
    }

    List<Trigger> find() {
        List<Trigger> found = new ArrayList<>();
        for (StoredTrigger trigger : reached) {
            if (trigger.fires() && !trigger.moved()) {
                verdicts.of(trigger)
                        .ifPresent(need ->
                                found.add(stopping(trigger, trigger + " is in the database, but " + need.reason())));
            } else if (own.contains(trigger) && isSetOff(trigger)) {
                found.add(hazard(trigger).map(why -> stopping(trigger, why)).orElse(trigger.declared()));
            }
        }
        return List.copyOf(found);
    }

    /** A view's statement triggers fire only beside an INSTEAD OF. */
    private boolean isSetOff(StoredTrigger trigger) {
        return relation.kind() != 'v'
                || own.stream().anyMatch(it -> it.declared().eachRow() && it.sharesEventWith(trigger));
    }

    private Optional<String> hazard(StoredTrigger trigger) {
        if (!vouchers.cover(trigger) || !vouchers.cover(trigger.function())) {
            return Optional.of(RoutineLookup.altered(vouchers.cover(trigger) ? trigger.function() : trigger));
        }
        for (StoredTrigger other : own.subList(0, own.indexOf(trigger))) {
            if (!other.moved() && other.sharesEventWith(trigger) && isBeforeRow(other) && isBeforeRow(trigger)) {
                return Optional.of(other + " runs in the database, and so would fire after " + trigger.name());
            }
        }
        boolean differs = relation.kind() != 'v'
                && reached.stream()
                        .filter(it -> it.relation() != relation.oid()
                                && it.moved()
                                && it.declared().eachRow())
                        .filter(trigger::sharesEventWith)
                        .anyMatch(it -> it.fires()
                                != own.stream()
                                        .anyMatch(mine ->
                                                it.isCopy() && mine.name().equals(it.name())));
        boolean needsPartition = relation.kind() == 'p'
                && trigger.declared().eachRow()
                && NAMES_TABLE.matcher(trigger.function().code().body()).find();
        return Optional.of("the triggers that fire for a row depend on which part of " + relation.name() + " it is in")
                .filter(_ -> differs || needsPartition);
    }

    private static boolean isBeforeRow(StoredTrigger trigger) {
        return trigger.declared().eachRow() && trigger.declared().timing() == Trigger.Timing.BEFORE;
    }

    private static Trigger stopping(StoredTrigger trigger, String why) {
        return trigger.declared().stopping(why);
    }
}
