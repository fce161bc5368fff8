package dev.blindfold.sql.parse;

import dev.blindfold.sql.catalog.EncryptedColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Where a statement's values come from, if not straight from the client.
 *
 * @param inRoutine whether a routine runs it, whose next statement may encrypt any of its values
 * @param parameters those that are secret whatever they meet, by index, each with the column that makes it so
 * @param literals the column that makes every literal secret, if the text was built from a secret
 * @param documents those of the secret parameters that are JSON, and secret only in some fields
 */
public record Provenance(
        boolean inRoutine,
        Map<Integer, EncryptedColumn> parameters,
        @Nullable EncryptedColumn literals,
        Map<Integer, SecretKeys> documents,
        Concealed concealed) {
    public Provenance(
            boolean inRoutine,
            Map<Integer, EncryptedColumn> parameters,
            @Nullable EncryptedColumn literals,
            Map<Integer, SecretKeys> documents) {
        this(inRoutine, parameters, literals, documents, Concealed.NONE);
    }

    public Provenance(boolean inRoutine, Map<Integer, EncryptedColumn> parameters, @Nullable EncryptedColumn literals) {
        this(inRoutine, parameters, literals, Map.of());
    }

    public static final Provenance CLIENT = new Provenance(false, Map.of(), null);

    /** For another text with the same parameters. The function gives the offsets that a literal has there. */
    public Provenance rewritten(IntFunction<List<Integer>> places) {
        Map<Integer, EncryptedColumn> moved = new HashMap<>();
        concealed.literals().forEach((offset, column) -> places.apply(offset).forEach(it -> moved.put(it, column)));
        return new Provenance(
                inRoutine,
                parameters,
                literals,
                documents,
                new Concealed(concealed.parameters(), moved, concealed.documents()));
    }

    /** A column that makes some value secret. */
    public Optional<EncryptedColumn> secret() {
        return parameters.values().stream()
                .findFirst()
                .or(() -> Optional.ofNullable(literals))
                .or(concealed::column);
    }
}
