package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.WriteFacts;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Asks the session's connection what the planner needs to know for a write. */
final class WriteLookup {
    private WriteLookup() {}

    static WriteFacts facts(SqlChannel database, int relation) {
        List<Set<String>> keys = new ArrayList<>();
        Map<String, Set<String>> sequences = new HashMap<>();
        Set<String> ungranted = new HashSet<>();
        Set<WriteFacts.Trait> traits = EnumSet.noneOf(WriteFacts.Trait.class);
        for (Row row :
                database.query("SELECT * FROM blindfold.describe_writes($1)", Integer.toUnsignedString(relation))) {
            List<String> names = SqlArrays.names(row.text(1));
            switch (row.text(0)) {
                case "KEY" -> keys.add(Set.copyOf(names));
                case "SEQUENCE" ->
                    sequences
                            .computeIfAbsent(names.getFirst(), _ -> new HashSet<>())
                            .add(names.getLast());
                case "UNGRANTED" -> ungranted.addAll(names);
                default -> traits.add(WriteFacts.Trait.valueOf(row.text(0)));
            }
        }
        return new WriteFacts(keys, sequences, ungranted, traits);
    }

    static Describer.Randomness randomness(SqlChannel database, String routine) {
        Row row = database.query("SELECT * FROM blindfold.describe_randomness($1)", routine)
                .getFirst();
        return !row.flag(0)
                ? Describer.Randomness.NONE
                : row.flag(1) ? Describer.Randomness.COMPILED : Describer.Randomness.WRITTEN;
    }
}
