package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Vouches for the remembered look-ups that could come to lead to an encrypted column with no label and no statement that
 * the proxy sees: by DDL made directly, or by a search path that code has set. Each costs one small question before a
 * statement. A table whose name is its own has no witness, since the catalog alone says whether it is encrypted.
 */
final class Witnesses {
    private static final long FIRST_USER_OID = 16_384;

    private static final String PATH = "SELECT pg_catalog.current_schemas(true)::pg_catalog.text";

    /** The name is resolved again after the wait in {@code witness}. */
    private static final String DEFINITIONS = """
            SELECT pg_catalog.concat_ws(' ', blindfold.witness(pg_catalog.to_regclass($1), $2::pg_catalog.name[]),
                pg_catalog.to_regclass($1)::pg_catalog.oid, pg_catalog.current_schemas(true))""";

    /** What to ask: the search path, and the definitions of this relation and of whatever has these names. */
    record Question(@Nullable Name relation, Set<String> names) {
        static final Question PATH_ALONE = new Question(null, Set.of());

        boolean maySetPath() {
            return names.contains("set_config") || names.contains("search_path");
        }
    }

    /** A question, with the answer that it had just before a look-up. */
    record Witness(Question question, String answer) {}

    record Witnessed<T>(Optional<T> value, @Nullable Witness witness) {}

    private final CatalogView session;
    private final Map<Question, String> answers = new HashMap<>();
    private Set<String> consulted = new HashSet<>();

    Witnesses(CatalogView session) {
        this.session = session;
    }

    /** The look-up in progress depends on the relations and routines of these names. */
    void consult(Collection<String> names) {
        consulted.addAll(names);
    }

    /** A statement has run, or time has passed, so the answers so far may be stale. */
    void expire() {
        consulted.clear();
        if (answers.isEmpty()) {
            return;
        }
        // Code can set the path whatever volatility it declares, and then any name may mean something else.
        if (answers.keySet().stream().anyMatch(Question::maySetPath)) {
            session.forgetNames();
        }
        answers.clear();
    }

    boolean confirms(@Nullable Witness witness) {
        return witness == null || witness.answer().equals(answer(witness.question()));
    }

    /**
     * Runs a look-up. The answer has to come first, or a change in between would go unnoticed, so the look-up is repeated
     * if it turns out to need another question than last time.
     */
    <T> Witnessed<T> around(
            Supplier<Optional<T>> lookup, Function<T, @Nullable Question> asking, @Nullable Witness last) {
        Question question = last == null ? null : last.question();
        Set<String> outer = consulted;
        while (true) {
            Witness witness = question == null ? null : new Witness(question, answer(question));
            consulted = new HashSet<>();
            Optional<T> found = lookup.get();
            Question needed = found.isEmpty() ? null : asking.apply(found.get());
            if (needed == null || needed.equals(question)) {
                consulted.addAll(outer);
                return new Witnessed<>(found, needed == null ? null : witness);
            }
            question = needed;
        }
    }

    /** Call it right after the look-up. */
    @Nullable
    Question about(Name asked, Relation found) {
        Snapshot snapshot = session.snapshot();
        boolean temporary = session.temporaries().encrypted().contains(asked.name());
        if (!found.triggers().stream().allMatch(Trigger::standsIn)) {
            return new Question(asked, Set.copyOf(consulted));
        }
        if (found.isEncrypted()) {
            boolean ambiguous = asked.schema() == null && snapshot.isSharedName(asked.name());
            return ambiguous ? Question.PATH_ALONE : null;
        }
        boolean view = found.kind() == 'v'
                && Integer.toUnsignedLong(found.oid()) >= FIRST_USER_OID
                && !snapshot.contents().columns().isEmpty();
        return view || temporary || snapshot.isEncryptedName(asked.name())
                ? new Question(asked, Set.copyOf(consulted))
                : null;
    }

    /** Call it right after the look-up of a routine. */
    @Nullable
    Question aboutCode() {
        return consulted.isEmpty() ? null : new Question(null, Set.copyOf(consulted));
    }

    private String answer(Question question) {
        String known = answers.get(question);
        if (known == null) {
            Name relation = question.relation();
            List<Row> rows = new ArrayList<>();
            session.database()
                    .runRepeated(
                            question.equals(Question.PATH_ALONE)
                                    ? Request.of(PATH)
                                    : Request.of(
                                            DEFINITIONS,
                                            relation == null ? null : relation.sql(),
                                            SqlArrays.texts(question.names())),
                            rows::add);
            known = rows.getFirst().text(0);
            answers.put(question, known);
        }
        return known;
    }
}
