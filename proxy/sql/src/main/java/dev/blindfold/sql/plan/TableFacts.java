package dev.blindfold.sql.plan;

import java.util.Map;
import java.util.Set;

/**
 * What the database knows of a table's rows.
 *
 * @param primaryKey empty unless it holds at every moment, for every row that the table's name reads
 * @param rows an estimate; negative if there is none
 * @param distinct for each column that has been analysed, an estimate of its distinct values
 * @param commonest for the same columns, how many rows have the commonest value, or NULL
 */
public record TableFacts(
        Set<String> primaryKey, double rows, Map<String, Double> distinct, Map<String, Double> commonest) {}
