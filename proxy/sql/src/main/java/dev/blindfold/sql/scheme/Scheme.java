package dev.blindfold.sql.scheme;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The half of a scheme that needs no key: which tests its companions answer, and with what SQL. */
public interface Scheme {
    /** The first argument of a call, which is encrypted. Each method gives null if it lacks that companion. */
    interface Subject {
        @Nullable
        Expr companion(Facet facet);

        /** What to look for in the companion. Null too unless the call's only other argument is a constant text. */
        @Nullable
        Expr sought(Facet facet);

        /** For a call of which {@link #sought} gave words: the pairs of tokens of those that have two spellings. */
        Expr spellings();

        @Nullable
        Expr parameter(Facet facet);
    }

    /** A call as the database computes it from the scheme's companions; null if they cannot answer it. */
    @Nullable
    Expr answer(Expr.Call call, Subject subject);

    /**
     * For a test that cannot be answered exactly, a weaker one, made of calls that can. It holds wherever the test does,
     * and the test itself is repeated on the trusted side. Null if there is none.
     */
    default @Nullable Expr narrow(Expr.Operator test, Secrets secrets, Effects effects) {
        return null;
    }

    /** The first answer that any scheme has. */
    static Optional<Expr> first(Function<Scheme, @Nullable Expr> question) {
        return Stream.<Scheme>of(new Keywords(), new Trigrams(), new Ranks())
                .flatMap(scheme -> Stream.ofNullable(question.apply(scheme)))
                .findFirst();
    }
}
