package dev.blindfold.sql.plan;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The types of the client's parameters. One that it left open takes the type of its first use, as in PostgreSQL. */
public final class ParameterTypes {
    private final List<SqlType> types;
    private final int ofClient;

    /** For each that was left open, the offset of the use that typed it, or -1 if a database did. */
    private final Map<Integer, Integer> typedAt = new HashMap<>();

    private final Map<Integer, Integer> disputed = new HashMap<>();

    public ParameterTypes(List<SqlType> declared, int used) {
        types = new ArrayList<>(declared);
        while (types.size() < used) {
            types.add(SqlType.UNSPECIFIED);
        }
        ofClient = types.size();
    }

    /** A parameter that the proxy binds itself, while the statement runs. */
    public Expr.Param add(SqlType type) {
        types.add(type);
        return new Expr.Param(types.size() - 1, Position.NONE);
    }

    public SqlType get(int index) {
        return types.get(index);
    }

    public SqlType infer(int index, SqlType type, int offset) {
        if (types.get(index).isOpen()) {
            types.set(index, type.unmodified());
            typedAt.put(index, offset);
        } else if (wasInferred(index) && !readAlike(types.get(index), type)) {
            disputed.put(index, typedAt.get(index));
        }
        return types.get(index);
    }

    public boolean wasInferred(int index) {
        return typedAt.containsKey(index);
    }

    /** Those that another use would have given another type, each with the offset of the use that typed it. */
    public Map<Integer, Integer> disputed() {
        return disputed;
    }

    private static boolean readAlike(SqlType one, SqlType other) {
        return one.is(other)
                || other.isOpen()
                || Stream.of(one, other).allMatch(type -> Family.of(type) == Family.INTEGER)
                || Stream.of(one, other).allMatch(type -> type.is(SqlType.TEXT) || type.is(SqlType.VARCHAR));
    }

    public List<SqlType> all() {
        return List.copyOf(types.subList(0, ofClient));
    }

    /** The types to tell the client. One that nothing has typed, because it is only tested for NULL, is text. */
    public List<SqlType> resolved() {
        return Lists.map(all(), type -> type.isOpen() ? SqlType.TEXT : type);
    }

    /** The types to declare for a rewritten statement. */
    public List<SqlType> ofSlots(List<Slot> slots) {
        return Lists.map(slots, slot -> switch (slot) {
            case Slot.Plain it -> get(it.parameter());
            case Slot.Outcome _, Slot.Covers _ -> SqlType.BOOLEAN;
            case Slot.Staged it -> it.type();
            case Slot.Packed _ -> Plan.Carrier.of(SqlType.BYTEA).array();
            case Slot.Probe it when it.array() -> Plan.Carrier.of(SqlType.BYTEA).array();
            case Slot.Verdict _ -> SqlType.TEXT;
            case Slot.Probe _,
                    Slot.Sealed _,
                    Slot.Pool _,
                    Slot.Search _,
                    Slot.Spellings _,
                    Slot.OfScheme _,
                    Slot.Tokens _,
                    Slot.Paths _ -> SqlType.BYTEA;
        });
    }

    /** Takes over what the database inferred for a rewritten statement's plain parameters. */
    public void learn(List<Slot> slots, List<SqlType> inferred) {
        for (int i = 0; i < slots.size(); i++) {
            if (slots.get(i) instanceof Slot.Plain(int parameter)) {
                infer(parameter, inferred.get(i), -1);
            }
        }
    }
}
