package dev.blindfold.values;

import java.util.Optional;

/** The users' types that the trusted side has. Any thread may ask, and the client's connection is never used. */
public interface UserTypes {
    UserTypes NONE = _ -> Optional.empty();

    Optional<UserType> find(SqlType type);

    default boolean is(SqlType type, UserType.Kind kind) {
        return !BuiltinTypes.isBuiltin(type)
                && find(type).filter(it -> it.kind() == kind).isPresent();
    }

    default boolean isPortable(SqlType type) {
        return BuiltinTypes.isBuiltin(type)
                ? BuiltinTypes.isPortable(type)
                : find(type).isPresent();
    }

    /** Qualified SQL, for a cast. Gives 0A000 for a type that the trusted side lacks. */
    default String spelling(SqlType type) {
        return user(type).map(UserType::sql).orElseGet(() -> BuiltinTypes.spelling(type));
    }

    /** The type under any domains, with the modifier that they give it. */
    default SqlType base(SqlType type) {
        return inner(type, UserType.Kind.DOMAIN).map(this::base).orElse(type);
    }

    default Optional<SqlType> elementOf(SqlType type) {
        return BuiltinTypes.elementOf(type).or(() -> inner(type, UserType.Kind.ARRAY));
    }

    default Optional<SqlType> arrayOf(SqlType type) {
        return BuiltinTypes.arrayOf(type)
                .or(() -> user(type).filter(it -> it.array() != 0).map(it -> SqlType.of(it.array())));
    }

    default boolean isCollatable(SqlType type) {
        return user(type).map(UserType::collatable).orElseGet(() -> BuiltinTypes.isCollatable(type));
    }

    private Optional<SqlType> inner(SqlType type, UserType.Kind kind) {
        return user(type).filter(it -> it.kind() == kind).map(UserType::inner);
    }

    private Optional<UserType> user(SqlType type) {
        return BuiltinTypes.isBuiltin(type) ? Optional.empty() : find(type);
    }
}
