package dev.blindfold.server.execute;

import dev.blindfold.server.lookup.RoutineUses;
import dev.blindfold.sql.routine.Footprint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** What a stretch of trusted code has done: the bare names that its statements have used, and the notices that wait. */
public final class Doings {
    private final boolean holdsNotices;
    private final Set<String> relations = new HashSet<>();
    private final Set<String> written = new HashSet<>();
    private final Set<String> routines = new HashSet<>();
    private final Set<Footprint> writes = Collections.newSetFromMap(new IdentityHashMap<>(0));
    private final List<Runnable> notices = new ArrayList<>();

    public Doings(boolean holdsNotices) {
        this.holdsNotices = holdsNotices;
    }

    public void ran(Footprint statement) {
        statement.relations().forEach(it -> relations.add(it.name()));
        statement.written().forEach(it -> written.add(it.name()));
        statement.routines().forEach(it -> routines.add(it.name()));
        if (!statement.written().isEmpty()) {
            writes.add(statement);
        }
    }

    /** Takes in a stretch inside this one. */
    public void include(Doings inner) {
        relations.addAll(inner.relations);
        written.addAll(inner.written);
        routines.addAll(inner.routines);
        writes.addAll(inner.writes);
    }

    public List<Footprint> writes() {
        return List.copyOf(writes);
    }

    /** Takes the sending of a notice. False if that is not to wait. */
    public boolean holds(Runnable notice) {
        return holdsNotices && notices.add(notice);
    }

    public RoutineUses uses() {
        return new RoutineUses(Set.of(), relations, written, routines);
    }

    public List<Runnable> notices() {
        return notices;
    }
}
