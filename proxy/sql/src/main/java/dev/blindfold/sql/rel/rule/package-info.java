/** The rules that change a block's plan. {@link dev.blindfold.sql.rel.rule.Rule} lists them in their order. */
package dev.blindfold.sql.rel.rule;
