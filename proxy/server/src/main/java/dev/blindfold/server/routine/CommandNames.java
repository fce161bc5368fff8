package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.routine.SecretCommand;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;

/** Keeps a secret from reaching the database as a name in the string of an EXECUTE. */
final class CommandNames {
    /** All are fetched, since asking for one would tell it. */
    private static final String ALL_NAMES = """
            SELECT relname FROM pg_catalog.pg_class UNION SELECT attname FROM pg_catalog.pg_attribute
            UNION SELECT proname FROM pg_catalog.pg_proc UNION SELECT typname FROM pg_catalog.pg_type
            UNION SELECT nspname FROM pg_catalog.pg_namespace UNION SELECT conname FROM pg_catalog.pg_constraint""";

    private final Interpreter interpreter;
    private final SequencedMap<String, Boolean> known = Runner.recent();

    CommandNames(Interpreter interpreter) {
        this.interpreter = interpreter;
    }

    /** The text to run. Each name in it must stand in the code or in a plain variable, or be one that the database has. */
    String checked(ParsedStatement statement, EncryptedColumn secret, Frame frame) {
        SecretCommand command = SecretCommand.of(statement);
        StringBuilder plain = new StringBuilder(interpreter.bodies());
        for (int slot = 0; slot < frame.program().variables().size(); slot++) {
            Value value = frame.get(slot);
            if (value.secret() == null && !value.isNull()) {
                plain.append(' ').append(interpreter.conversions().text(value));
            }
        }
        String words = plain.toString().toLowerCase(Locale.ROOT);
        Set<String> strange = new HashSet<>(command.names());
        strange.removeIf(name -> known.containsKey(name) || words.contains(name.toLowerCase(Locale.ROOT)));
        if (!strange.isEmpty()) {
            Set<String> existing = interpreter.context().database().query(ALL_NAMES).stream()
                    .map(row -> row.text(0))
                    .collect(Collectors.toSet());
            if (!existing.containsAll(strange)) {
                throw SqlException.refusal(
                        "the string of EXECUTE has a name that may come from a value of encrypted column "
                                + secret.name(),
                        "The database would see the name. Pass values with USING.");
            }
            strange.forEach(name -> known.put(name, true));
        }
        return command.sql();
    }
}
