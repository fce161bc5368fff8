package dev.blindfold.sql.tree;

import dev.blindfold.sql.catalog.Facet;
import java.util.List;

/** A type as written in a cast. Any number of array bounds means the one array type. */
public record TypeName(List<String> names, List<Expr> modifiers, boolean array) {
    public static TypeName builtin(String name) {
        return new TypeName(List.of("pg_catalog", name), List.of(), false);
    }

    /** That of a companion. */
    public static TypeName of(Facet facet) {
        return new TypeName(List.of("pg_catalog", facet.typeName()), List.of(), facet.isTokenSet());
    }
}
