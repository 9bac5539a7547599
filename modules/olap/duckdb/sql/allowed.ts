// All that a user's statement may be made of. Nothing here reads a file or a setting, or makes a large value from a small one.
import { wordsOf } from "../../sql/user-sql.ts";

export const EXPRESSIONS = wordsOf(
  "BETWEEN CASE CAST COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION OPERATOR STAR SUBQUERY TYPE WINDOW",
);

export const RELATIONS = wordsOf("BASE_TABLE EMPTY EXPRESSION_LIST JOIN SUBQUERY");

export const FUNCTIONS = wordsOf(`+ - * / // % ** ^ & | || ~~ !~~ ~~* !~~* ^@
  count count_star count_if countif sum avg min max any_value first last arg_min arg_max min_by max_by bool_and bool_or
  median mode quantile_cont quantile_disc stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop
  covar_samp approx_count_distinct
  row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
  abs ceil ceiling floor round trunc sign sqrt pow power exp ln log log2 log10 mod greatest least if ifnull nullif coalesce
  length char_length strlen lower upper trim ltrim rtrim left right substr substring concat replace regexp_replace
  regexp_matches regexp_full_match regexp_extract contains starts_with ends_with position strpos instr split_part reverse
  like_escape not_like_escape ilike_escape not_ilike_escape md5
  now today current_date get_current_timestamp date_trunc date_part date_diff datediff date_sub strftime strptime epoch epoch_ms
  to_timestamp make_date make_timestamp time_bucket timezone last_day year quarter month week day dayofweek isodow
  dayofyear dayname monthname hour minute second
  to_years to_quarters to_months to_weeks to_days to_hours to_minutes to_seconds to_milliseconds`);

export const TYPES =
  wordsOf(`BOOLEAN BOOL TINYINT SMALLINT INTEGER INT BIGINT HUGEINT UBIGINT DECIMAL NUMERIC FLOAT REAL
  DOUBLE VARCHAR TEXT STRING DATE TIME TIMESTAMP DATETIME TIMESTAMPTZ TIMESTAMP_WITH_TIME_ZONE INTERVAL`);
