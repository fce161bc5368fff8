package dev.blindfold.sql.routine;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A piece of SQL in a routine, and where its result goes.
 *
 * @param into the variables that its outputs fill
 */
public record Use(Sql sql, Role role, List<Place> into) {
    public enum Role {
        /** A statement, whose rows go into the variables, if there are any. */
        STATEMENT,
        /** An expression that is assigned. */
        VALUE,
        /** A condition, a bound or a subscript. */
        TEST,
        /** What the routine returns. */
        RESULT,
        /** A part of a message. */
        MESSAGE,
        /** The string of an EXECUTE. The variables get the rows of the statement in it. */
        COMMAND,
        /** A parameter of an EXECUTE. */
        PARAMETER,
        /** The query of a cursor, whose rows any FETCH may get. */
        CURSOR
    }

    /** Those of one step, without the steps inside it. */
    static List<Use> in(Step step) {
        Collector found = new Collector();
        found.step(step);
        return found.uses;
    }

    private static final class Collector {
        private final List<Use> uses = new ArrayList<>();

        void step(Step step) {
            switch (step) {
                case Step.Block it -> it.declarations().forEach(this::declaration);
                case Step.Assign it -> add(it.value(), Role.VALUE, List.of(it.target()));
                case Step.Choice it -> {
                    if (it.subject() != null) {
                        step(it.subject());
                    }
                    it.branches().forEach(branch -> add(branch.condition(), Role.TEST));
                }
                case Step.Loop it -> course(it.course());
                case Step.Leave it -> add(it.when(), Role.TEST);
                case Step.Return it -> add(it.value(), Role.RESULT);
                case Step.ReturnNext it -> add(it.value(), Role.RESULT);
                case Step.ReturnQuery it -> source(it.source(), Role.RESULT, List.of());
                case Step.Result it -> add(it.sql(), Role.RESULT);
                case Step.Raise it -> {
                    it.arguments().forEach(argument -> add(argument, Role.MESSAGE));
                    it.options().forEach(option -> add(option.value(), Role.MESSAGE));
                }
                case Step.Assert it -> {
                    add(it.condition(), Role.TEST);
                    add(it.message(), Role.MESSAGE);
                }
                case Step.Run it -> source(it.source(), Role.STATEMENT, it.into());
                case Step.Perform it -> add(it.sql(), Role.STATEMENT);
                case Step.Call it -> add(it.sql(), Role.STATEMENT);
                case Step.Open it -> source(it.source(), Role.CURSOR, List.of());
                case Step.Fetch it -> add(it.count(), Role.TEST);
                case Step.Diagnostics _, Step.Close _, Step.End _ -> {}
            }
        }

        private void declaration(Step.Declaration declaration) {
            add(declaration.initial(), Role.VALUE, List.of(Place.of(declaration.variable())));
        }

        private void course(Step.Course course) {
            switch (course) {
                case Step.While it -> add(it.condition(), Role.TEST);
                case Step.Range it ->
                    Arrays.asList(it.from(), it.to(), it.by())
                            .forEach(bound -> add(bound, Role.VALUE, List.of(Place.of(it.counter()))));
                case Step.Rows it -> source(it.source(), Role.STATEMENT, it.into());
                case Step.Elements it -> add(it.array(), Role.VALUE, it.into());
            }
        }

        private void source(Step.Source source, Role role, List<Place> into) {
            switch (source) {
                case Step.Static it -> add(it.sql(), role, into);
                case Step.Dynamic it -> {
                    add(it.text(), Role.COMMAND, into);
                    it.using().forEach(value -> add(value, Role.PARAMETER));
                }
                case Step.Bound it -> {
                    for (int i = 0; i < it.arguments().size(); i++) {
                        add(
                                it.arguments().get(i),
                                Role.VALUE,
                                List.of(Place.of(it.declared().arguments().get(i))));
                    }
                    add(it.declared().query(), role, into);
                }
            }
        }

        private void add(@Nullable Sql sql, Role role) {
            add(sql, role, List.of());
        }

        private void add(@Nullable Sql sql, Role role, List<Place> into) {
            if (sql == null) {
                return;
            }
            uses.add(new Use(sql, role, into));
            for (Place place : into) {
                for (Place.Part part : place.path()) {
                    switch (part) {
                        case Place.Field _ -> {}
                        case Place.Subscript it -> add(it.index(), Role.TEST);
                        case Place.Slice it -> List.of(it.lower(), it.upper()).forEach(bound -> add(bound, Role.TEST));
                    }
                }
            }
        }
    }
}
