package dev.blindfold.server.execute;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.SessionCalls;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.planner.Origins;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.planner.Planner;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A policy's condition with parameters for what only the proxy knows: first its held settings, and then its trusted calls. */
public final class OpenCondition {
    static final Set<String> ROLES = Set.of("CURRENT_USER", "CURRENT_ROLE", "SESSION_USER", "USER");

    private final Context context;
    private final List<Expr.Call> calls;
    private final List<SqlType> types;
    private final Query query;
    private final Bound bound;
    private final Map<Integer, EncryptedColumn> secret = new HashMap<>();

    /**
     * For {@code SELECT FROM table WHERE condition}.
     *
     * @param settings in order, each with a column that makes it secret, if that is known
     * @param routines likewise, the names of those whose calls become parameters
     */
    public OpenCondition(
            Context context,
            Query condition,
            Map<String, ? extends @Nullable EncryptedColumn> settings,
            Map<String, ? extends @Nullable EncryptedColumn> routines) {
        this.context = context;
        Catalog catalog = context.catalog();
        List<String> names = List.copyOf(settings.keySet());
        calls = SessionCalls.in(condition, catalog).stream()
                .filter(call -> routines.containsKey(Name.of(call.name()).sql()))
                .toList();
        types = Lists.concat(
                Collections.nCopies(names.size(), SqlType.TEXT),
                Lists.map(calls, call -> SessionCalls.typeOf(call, catalog)));
        query = SettingCall.asParameters(
                new TreeMapper() {
                    @Override
                    public Expr expr(Expr expr) {
                        if (expr instanceof Expr.Call call && calls.contains(call)) {
                            return SessionCalls.standIn(
                                    call, new Expr.Param(names.size() + calls.indexOf(call), Position.NONE), catalog);
                        }
                        return expr instanceof Expr.Operator it
                                        && List.of("=", "<>").contains(it.symbol())
                                ? new Expr.Operator(
                                        it.name(), Lists.map(exprs(it.operands()), OpenCondition::asText), it.at())
                                : super.expr(expr);
                    }
                }.query(condition),
                names);
        bound = Binder.bindUnexpanded(query, catalog, new Errors(ParsedStatement.EMPTY));
        for (int i = 0; i < types.size(); i++) {
            EncryptedColumn column = meets(i).orElse(
                            i < names.size()
                                    ? settings.get(names.get(i))
                                    : routines.get(
                                            Name.of(calls.get(i - names.size()).name())
                                                    .sql()));
            if (column != null) {
                secret.put(i, column);
            }
        }
    }

    public List<Expr.Call> calls() {
        return calls;
    }

    /** The encrypted column that the condition compares a parameter with. */
    public Optional<EncryptedColumn> meets(int parameter) {
        return Origins.ofParameter(bound, parameter, context.catalog());
    }

    /** Whether it still calls a routine of the trusted side, with an argument from a row. */
    public boolean callsForEachRow() {
        return Trees.inventory(query).expressions().stream()
                .anyMatch(it -> it instanceof Expr.Call call && SessionCalls.isTrusted(call.name(), context.catalog()));
    }

    /** Empty if the database cannot run it. */
    public Optional<Planned> plan() {
        return Planner.planInDatabase(bound, types, context.catalog(), planning());
    }

    /** Throws if the proxy could not run it either. */
    public void requireFinishing() {
        planning().plan(query, types);
    }

    boolean isSecret(int parameter) {
        return secret.containsKey(parameter);
    }

    private Planning planning() {
        return new Planning(context, ParsedStatement.EMPTY.from(new Provenance(false, secret, null)));
    }

    /** A role's name has a type of its own, which is equal to a text just when its text is. */
    private static Expr asText(Expr operand) {
        return operand instanceof Expr.Keyword it && ROLES.contains(it.word())
                ? new Expr.Cast(operand, TypeName.builtin("text"))
                : operand;
    }
}
