package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds the triggers that the proxy has to fire for a write to a relation, and those that must stop the write. */
final class TriggerLookup {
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
            } else if (trigger.fires()) {
                standIn(trigger).filter(it -> !found.contains(it)).ifPresent(found::add);
            }
        }
        // The proxy assigns every column of a row that a BEFORE trigger has seen.
        if (found.stream()
                .anyMatch(it -> it.eachRow()
                        && it.timing() == Trigger.Timing.BEFORE
                        && it.events().contains(Trigger.Event.UPDATE))) {
            reached.stream()
                    .filter(it -> it.fires()
                            && !it.moved()
                            && !it.declared().columns().isEmpty())
                    .map(it -> it.declared()
                            .standingIn(Set.of(Trigger.Event.UPDATE))
                            .stopping("its UPDATE OF is tested in the database, which would see every column assigned"))
                    .forEach(found::add);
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
        return Optional.empty();
    }

    /** An INSERT goes to partitions but not to children, and an UPDATE may move a row between partitions. */
    private Optional<Trigger> standIn(StoredTrigger trigger) {
        Set<Trigger.Event> events = EnumSet.copyOf(trigger.declared().events());
        if (relation.kind() == 'p') {
            events.add(Trigger.Event.UPDATE);
        } else {
            events.remove(Trigger.Event.INSERT);
        }
        boolean below = trigger.relation() != relation.oid() && relation.kind() != 'v';
        return Optional.of(trigger.declared().standingIn(events))
                .filter(_ -> below && trigger.declared().eachRow() && !events.isEmpty());
    }

    private static boolean isBeforeRow(StoredTrigger trigger) {
        return trigger.declared().eachRow() && trigger.declared().timing() == Trigger.Timing.BEFORE;
    }

    private static Trigger stopping(StoredTrigger trigger, String why) {
        return trigger.declared().stopping(why);
    }
}
