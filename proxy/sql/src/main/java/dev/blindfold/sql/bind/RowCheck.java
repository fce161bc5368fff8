package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;

/** A condition on each row that a write leaves in its target. Unless it is true, the write fails with this error. */
public record RowCheck(Expr condition, String sqlState, String message) {}
