package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.Concealed;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Finds the secret values of a statement that calls routines of the trusted side. It runs in pieces, and no piece shows all
 * that its values meet: in another piece, in a routine, or in a routine's result.
 */
public final class CallSecrets {
    /**
     * What a study has found.
     *
     * @param keyed the calls that tell their rows apart by a secret argument
     * @param own for the calls whose secret arguments or results bear on their other arguments, what follows from that
     */
    public record Found(
            Concealed concealed,
            IdentityHashMap<Callee, EncryptedColumn> keyed,
            IdentityHashMap<Callee, Purposes> own) {}

    private record Passing(Callee callee, List<Expr> written, List<Expr> arguments, Expr result) {}

    /** The index of the parameter that stands for any result. */
    private static final int RESULT = -1;

    private final Bound bound;
    private final Callees callees;
    private final Provenance given;

    CallSecrets(Bound bound, Callees callees, Provenance given) {
        this.bound = bound;
        this.callees = callees;
        this.given = given;
    }

    /** For a piece that has the results as parameters, and so knows which of them are secret. The column stands for one that is not known. */
    public Found study(Catalog catalog, Function<Code, Purposes> purposes, EncryptedColumn any) {
        List<Passing> calls = new ArrayList<>();
        Statement statement = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                Callee callee = callees.of(expr);
                if (callee == null) {
                    return super.expr(expr);
                }
                List<Expr> written = ((Expr.Call) expr).arguments();
                List<Expr> arguments = exprs(written);
                Expr result = new Expr.Param(RESULT - 1 - calls.size(), Position.NONE);
                calls.add(new Passing(callee, written, arguments, result));
                // Only the routine tells whether the arguments meet each other, or flow into the result.
                return Expr.Form.of(
                        Syntax.CASE,
                        Expr.Form.of(Syntax.IS_NULL, new Expr.Form(Syntax.ROW, arguments)),
                        result,
                        Expr.Literal.NULL);
            }
        }.statement(bound.statement());
        Effects effects = new Effects(catalog);
        Secrets secrets = secretsOf(statement, effects, given);
        IdentityHashMap<Callee, EncryptedColumn> keyed = new IdentityHashMap<>();
        IdentityHashMap<Callee, Purposes> owns = new IdentityHashMap<>();
        Secrets asWritten = secretsOf(bound.statement(), effects, given);
        // An outer call comes first, since it may conceal an inner one's result.
        for (Passing call : calls.reversed()) {
            Code code = call.callee().code();
            Optional<Purposes> own = ofCall(call, asWritten, secrets, catalog);
            own.ifPresent(it -> owns.put(call.callee(), it));
            for (int i = 0; i < call.arguments().size(); i++) {
                Expr argument = call.arguments().get(i);
                boolean meant = pass(argument, code, i, purposes.apply(code), secrets, catalog)
                        || (own.isPresent()
                                && asWritten.origin(call.written().get(i)).isEmpty()
                                && pass(argument, code, i, own.get(), secrets, catalog));
                if (meant && !effects.isConstant(argument)) {
                    secrets.influence(argument).ifPresent(column -> keyed.put(call.callee(), column));
                }
            }
        }
        onlyTested(Trees.inventory(bound.statement()).expressions()).forEach(it -> secrets.conceal(it, any));
        return new Found(collect(statement, secrets, Concealed.NONE), keyed, owns);
    }

    /** Adds what meets a result, for the piece that runs before any is known. Each may be a value of this column. */
    public Concealed beforeResults(Concealed known, CallPlan.Piece piece, Catalog catalog, EncryptedColumn column) {
        // A write gets the results of its own calls, and could not put a concealed value into a plain column.
        Predicate<Expr.Call> isUnknown = call ->
                !piece.writes() || !piece.origins().containsValue(call.at().offset());
        Statement statement = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Call call && callees.of(call) != null && isUnknown.test(call)
                        ? new Expr.Param(RESULT, Position.NONE)
                        : super.expr(expr);
            }
        }.statement(bound.statement());
        Provenance results = new Provenance(true, Map.of(RESULT, column), null);
        return collect(statement, secretsOf(statement, new Effects(catalog), results), known);
    }

    /** For a statement whose outputs go to variables. The function gives the column that one is meant for, by its place and name. */
    public static Concealed ofOutputs(
            ParsedStatement source,
            List<SqlType> parameters,
            Catalog catalog,
            BiFunction<Integer, String, Optional<EncryptedColumn>> purposes) {
        Callees callees = new Callees(catalog, 'f');
        Bound bound = Binder.bindCalls(
                StatementBuilder.statement(source.node()), parameters, catalog, new Errors(source), callees);
        Statement statement = bound.statement();
        Secrets secrets = new CallSecrets(bound, callees, source.provenance())
                .secretsOf(statement, new Effects(catalog), source.provenance());
        List<String> names = OutputSecrets.names(statement);
        for (int i = 0; i < names.size(); i++) {
            List<Expr> outputs = Lineage.outputs(statement, i);
            purposes.apply(i, names.get(i)).ifPresent(column -> outputs.forEach(it -> secrets.conceal(it, column)));
        }
        return collect(statement, secrets, source.provenance().concealed());
    }

    /** In {@code $1 IS NULL OR f($2)}, both may have the same value. */
    private static List<Expr> onlyTested(List<Expr> all) {
        List<Expr> tested = new ArrayList<>();
        for (Expr expr : all) {
            if (expr instanceof Expr.Form it && (it.syntax() == Syntax.IS_NULL || it.syntax() == Syntax.IS_NOT_NULL)) {
                Expr operand = it.operands().getFirst();
                tested.add(operand instanceof Expr.Cast cast ? cast.value() : operand);
            }
        }
        return tested.stream()
                .filter(it ->
                        it instanceof Expr.Param && Collections.frequency(tested, it) == Collections.frequency(all, it))
                .toList();
    }

    /** Empty if no plain argument could meet a secret one, or one that the result meets. */
    private static Optional<Purposes> ofCall(Passing call, Secrets asWritten, Secrets secrets, Catalog catalog) {
        Map<Integer, EncryptedColumn> secret = new HashMap<>();
        for (int i = 0; i < call.written().size(); i++) {
            int place = i;
            asWritten.origin(call.written().get(i)).ifPresent(column -> secret.put(place, column));
        }
        EncryptedColumn result = secrets.reason(call.result());
        return secret.size() == call.written().size() || (secret.isEmpty() && result == null)
                ? Optional.empty()
                : Optional.of(Purposes.ofCall(call.callee().code(), catalog, secret, result));
    }

    /** Returns whether the routine means any of the argument for an encrypted column. */
    private static boolean pass(
            Expr argument, Code code, int place, Purposes purposes, Secrets secrets, Catalog catalog) {
        int slot = Program.slotOf(code, place);
        EncryptedColumn column = purposes.of(slot, null);
        if (column == null) {
            return false;
        }
        List<Expr> values = Expr.Form.parts(Syntax.ROW, argument);
        List<String> fields = Lists.map(Callee.fieldsOf(code.passed().get(place).type(), catalog), Callee.Column::name);
        if (values.size() != fields.size()) {
            Purposes.conceal(argument, column, purposes.keysOf(slot), secrets);
            return true;
        }
        for (int i = 0; i < values.size(); i++) {
            EncryptedColumn own = purposes.of(slot, fields.get(i));
            if (own != null) {
                secrets.conceal(values.get(i), own);
            }
        }
        return true;
    }

    private Secrets secretsOf(Statement statement, Effects effects, Provenance provenance) {
        Trees.Inventory parts = Trees.inventory(statement);
        return new Secrets(bound, effects, parts, new Lineage(parts), provenance);
    }

    private static Concealed collect(Statement statement, Secrets secrets, Concealed known) {
        Map<Integer, EncryptedColumn> parameters = new HashMap<>(known.parameters());
        Map<Integer, EncryptedColumn> literals = new HashMap<>(known.literals());
        Map<Integer, SecretKeys> documents = new HashMap<>(known.documents());
        for (Expr leaf : Trees.inventory(statement).expressions()) {
            EncryptedColumn column = secrets.reason(leaf);
            if (column != null && leaf instanceof Expr.Literal it) {
                literals.put(it.at().offset(), column);
            } else if (column != null && leaf instanceof Expr.Param it) {
                boolean isNew = parameters.putIfAbsent(it.index(), column) == null;
                if (!secrets.isPartlySecret(it)) {
                    documents.remove(it.index());
                } else if (isNew) {
                    documents.put(it.index(), secrets.keys());
                } else {
                    documents.computeIfPresent(it.index(), (_, keys) -> keys.and(secrets.keys()));
                }
            }
        }
        return new Concealed(parameters, literals, documents);
    }
}
