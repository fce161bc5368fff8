package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A call of {@code current_setting} or {@code set_config}.
 *
 * @param name in lower case; null unless it is a literal
 */
public record SettingCall(Expr.Call call, @Nullable String name) {
    public static final String READ = "current_setting";
    public static final String SET = "set_config";

    public static Optional<SettingCall> of(Expr expr) {
        if (!(expr instanceof Expr.Call call)
                || !List.of(READ, SET).contains(call.function())
                || call.arguments().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new SettingCall(
                call,
                bare(call.arguments().getFirst()) instanceof Expr.Literal it
                        ? it.text().toLowerCase(Locale.ROOT)
                        : null));
    }

    /** Without its casts. */
    public static Expr bare(Expr argument) {
        return argument instanceof Expr.Cast cast ? bare(cast.value()) : argument;
    }

    /** The names of the users' settings that a tree reads, in order. */
    public static List<String> readBy(Statement statement) {
        return Trees.inventory(statement).expressions().stream()
                .flatMap(expr -> of(expr).stream())
                .filter(SettingCall::readsUsers)
                .map(it -> requireNonNull(it.name))
                .distinct()
                .toList();
    }

    /** The tree with a parameter for each of these settings, numbered by its place among them. */
    public static Query asParameters(Query query, List<String> settings) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return of(expr).filter(it -> it.readsUsers() && settings.contains(it.name))
                        .<Expr>map(it -> new Expr.Param(settings.indexOf(it.name), Position.NONE))
                        .orElseGet(() -> super.expr(expr));
            }
        }.query(query);
    }

    /** For text that is put into a tree without being bound, as a default is. */
    public static TreeMapper opener(Catalog catalog) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return opened(super.expr(expr), catalog);
            }
        };
    }

    /** The call as a secret constant, if it reads a held setting. One that is not set is left for the database to miss. */
    static Expr opened(Expr expr, Catalog catalog) {
        return of(expr).filter(it -> it.readsUsers() && catalog.heldSettings().containsKey(it.name))
                .flatMap(it -> catalog.heldValue(requireNonNull(it.name)))
                .<Expr>map(value -> new Expr.Cast(
                        new Expr.Literal(Expr.Literal.Kind.STRING, value, Position.HELD), TypeName.builtin("text")))
                .orElse(expr);
    }

    public boolean sets() {
        return call.function().equals(SET);
    }

    /** Whether it fails if there is no such setting. */
    public boolean isStrict() {
        return call.arguments().size() == 1 || call.arguments().getLast().equals(Expr.Literal.FALSE);
    }

    private boolean readsUsers() {
        return !sets() && name != null && name.contains(".");
    }

    /** Whether it is a SELECT with no FROM, one of whose outputs may set a held setting. */
    public static boolean maySetHeld(ParsedStatement statement, Catalog catalog) {
        return !catalog.heldSettings().isEmpty()
                && statement.sql().toLowerCase(Locale.ROOT).contains(SET)
                && statement.lacksFrom()
                && statement.tree() instanceof Query query
                && query.body() instanceof Query.Select select
                && select.targets().stream()
                        .flatMap(target -> of(target.value()).stream())
                        .anyMatch(it -> it.sets()
                                && (it.name() == null || catalog.heldSettings().containsKey(it.name())));
    }
}
