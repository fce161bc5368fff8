package dev.blindfold.sql.scheme;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import org.jspecify.annotations.Nullable;

/** The label {@code search}. Its tokens are long enough to need no recheck. */
final class Keywords implements Scheme {
    @Override
    public @Nullable Expr answer(Expr.Call call, Subject subject) {
        Expr required = call.function().equals(Effects.HAS_WORDS) ? subject.sought(Facet.WORDS) : null;
        return required != null
                ? Expr.Call.of(
                        "blindfold",
                        "has_tokens",
                        requireNonNull(subject.companion(Facet.WORDS)),
                        required,
                        subject.spellings())
                : null;
    }
}
