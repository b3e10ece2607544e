/**
 * The distinct values in rising order, and for each value its place among them. -1 stays -1.
 * @param {Int32Array} values
 * @param {number} limit which they are all below
 */
export function numberDistinct(values, limit) {
  const placeOf = new Int32Array(limit);
  for (let i = 0; i < values.length; i++) if (values[i] >= 0) placeOf[values[i]] = 1;
  /** @type {number[]} */
  const distinct = [];
  for (let value = 0; value < limit; value++)
    if (placeOf[value]) placeOf[value] = distinct.push(value) - 1;
  return {
    distinct: Int32Array.from(distinct),
    places: values.map((value) => (value < 0 ? -1 : placeOf[value])),
  };
}
