package dev.blindfold.sql.scheme;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Trees;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tests of a bound column against constants. The database would pass a row into which a cell or its tokens have been moved.
 * So it gets such a test only as a narrowing, and the trusted side repeats it on the cell that the row proves.
 */
public final class BoundTests {
    private static final String UNPROVEN = "unproven";

    private BoundTests() {}

    /** The test as the database may have it; null if it reads no bound column. */
    public static @Nullable Expr narrowing(Expr test, Secrets secrets) {
        return Trees.contains(
                        test,
                        it -> it instanceof Expr.Column
                                && secrets.origin(it)
                                        .filter(EncryptedColumn::isBound)
                                        .isPresent())
                ? Expr.Call.of(Effects.INTERNAL, UNPROVEN, test)
                : null;
    }

    public static boolean isNarrowing(Expr condition) {
        return condition instanceof Expr.Call call && call.name().equals(List.of(Effects.INTERNAL, UNPROVEN));
    }

    /** The test that a narrowing stands for. */
    public static Expr testOf(Expr narrowing) {
        return ((Expr.Call) narrowing).arguments().getFirst();
    }
}
