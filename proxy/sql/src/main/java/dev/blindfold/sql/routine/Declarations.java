package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The variables of a body that is being read, and the names that are visible at the place in hand. */
final class Declarations {
    static final Variable.Type RECORD = new Variable.Known(Code.RECORD);
    static final Variable.Type TEXT = new Variable.Known(SqlType.TEXT);
    static final Variable.Type INTEGER = new Variable.Known(SqlType.INTEGER);

    /** A variable of this type takes that of each value. */
    static final Variable.Type OPEN = new Variable.Known(SqlType.UNSPECIFIED);

    private static final Variable.Type NAME = new Variable.Known(SqlType.of(19));
    private static final Variable.Type TEXTS = new Variable.Known(SqlType.of(1009));

    private final List<Variable> all = new ArrayList<>();
    private Names names;

    Declarations(Code code) {
        names = new Names(null, code.name().name(), null);
        boolean isSql = code.language().equals("sql");
        int number = 0;
        for (Code.Argument argument : code.arguments()) {
            boolean visible = !isSql || argument.isInput();
            String numbered = "$" + (visible ? ++number : 0);
            Variable variable = new Variable(
                    all.size(),
                    argument.name().isEmpty() ? numbered : argument.name(),
                    new Variable.Known(argument.type()),
                    false,
                    false);
            all.add(variable);
            if (visible) {
                alias(numbered, variable);
                alias(variable.name(), variable);
            }
        }
        if (isSql) {
            return;
        }
        if (code.body().contains("$0")) {
            add("$0", new Variable.Known(code.result()));
        }
        if (code.isTrigger()) {
            List.of("new", "old").forEach(name -> add(name, RECORD));
            List.of("tg_name", "tg_relname", "tg_table_name", "tg_table_schema").forEach(name -> add(name, NAME));
            List.of("tg_when", "tg_level", "tg_op").forEach(name -> add(name, TEXT));
            add("tg_relid", new Variable.Known(SqlType.OID));
            add("tg_nargs", INTEGER);
            add("tg_argv", TEXTS);
        }
        add("found", new Variable.Known(SqlType.BOOLEAN));
    }

    List<Variable> all() {
        return List.copyOf(all);
    }

    Names names() {
        return names;
    }

    /** Opens a block or a loop, and returns what to {@link #leave} it with. */
    Names enter(String label) {
        Names outer = names;
        names = names.enter(label);
        return outer;
    }

    void leave(Names outer) {
        names = outer;
    }

    Variable add(String name, Variable.Type type) {
        return add(name, type, false, false);
    }

    Variable add(String name, Variable.Type type, boolean constant, boolean notNull) {
        Variable variable = new Variable(all.size(), name, type, constant, notNull);
        all.add(variable);
        alias(name, variable);
        return variable;
    }

    void alias(String name, Variable variable) {
        names = names.with(name, variable);
    }

    /** Without a catalog, any type but the built-in ones may have fields. */
    Optional<Names.Found> find(List<String> dotted) {
        return names.find(dotted, variable -> switch (variable.type()) {
            case Variable.Known(SqlType type) -> !BuiltinTypes.isPortable(type);
            case Variable.Cursor _, Variable.Collated _ -> false;
            case Variable.Spelled _, Variable.OfColumn _, Variable.OfVariable _ -> true;
        });
    }
}
