package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.parse.Template;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A literal is read at Parse, and a parameter at Bind. This keeps a template to the texts where nobody can tell. */
final class LiftedLiterals {
    /** No setting changes how their text is read. */
    private static final Set<Family> STEADY = EnumSet.of(
            Family.INTEGER, Family.NUMERIC, Family.FLOAT, Family.BOOLEAN, Family.TEXT, Family.BYTEA, Family.UUID);

    private final ClientState state;
    private final Template template;
    private @Nullable Command described;
    private List<SqlType> types = List.of();

    LiftedLiterals(ClientState state, Template template) {
        this.state = state;
        this.template = template;
    }

    Template template() {
        return template;
    }

    /** False if the text has to be compiled as it stands, for example to say where a bad literal is. */
    boolean passAsParameters(Compiled general, List<String> arguments, boolean boundAtOnce) {
        for (int i = 0; i < arguments.size(); i++) {
            if (template.types().get(i).isOpen()) {
                SqlType type = typesOf(general).get(i);
                if (STEADY.contains(Family.of(type)) ? !isValid(arguments.get(i), type) : !boundAtOnce) {
                    return false;
                }
            }
        }
        return true;
    }

    private boolean isValid(String text, SqlType type) {
        Values values = state.values();
        try {
            values.parse(text.getBytes(UTF_8), type);
            return true;
        } catch (SqlException _) {
            return false;
        }
    }

    @SuppressWarnings("ReferenceEquality") // Planning again makes a new command, even an equal one.
    private List<SqlType> typesOf(Compiled general) {
        if (described != general.command()) {
            types = switch (general.command()) {
                case Command.Piped it ->
                    Execution.describe(state, general.source().get(), it.planned())
                            .parameters();
                case Command.Local it -> it.shape().get().parameters();
                case Command.Relayed _ -> template.types();
            };
            described = general.command();
        }
        return types;
    }
}
