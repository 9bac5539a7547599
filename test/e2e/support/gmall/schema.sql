CREATE TABLE base_region (id VARCHAR(20) PRIMARY KEY, region_name VARCHAR(20));
CREATE TABLE base_province (
  id BIGINT PRIMARY KEY, name VARCHAR(20), region_id VARCHAR(20), area_code VARCHAR(20), iso_code VARCHAR(20));
CREATE TABLE base_category1 (id BIGINT PRIMARY KEY, name VARCHAR(50));
CREATE TABLE base_category2 (id BIGINT PRIMARY KEY, name VARCHAR(50), category1_id BIGINT);
CREATE TABLE base_category3 (id BIGINT PRIMARY KEY, name VARCHAR(50), category2_id BIGINT);
CREATE TABLE base_trademark (id BIGINT PRIMARY KEY, tm_name VARCHAR(100));
CREATE TABLE spu_info (id BIGINT PRIMARY KEY, spu_name VARCHAR(200));
CREATE TABLE sku_info (
  id BIGINT PRIMARY KEY, sku_name VARCHAR(200), spu_id BIGINT, tm_id BIGINT, category3_id BIGINT);
CREATE TABLE user_info (
  id BIGINT PRIMARY KEY, passwd VARCHAR(200), phone_num VARCHAR(20), gender VARCHAR(1), birthday DATE);
CREATE TABLE coupon_info (id BIGINT PRIMARY KEY, coupon_name VARCHAR(100));

CREATE TABLE order_info (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, user_id BIGINT, province_id INT, order_status VARCHAR(20),
  total_amount DECIMAL(16, 2), create_time DATETIME, operate_time DATETIME);
CREATE TABLE order_detail (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT, sku_id BIGINT, sku_name VARCHAR(200),
  order_price DECIMAL(10, 2), sku_num VARCHAR(200), split_total_amount DECIMAL(16, 2), create_time DATETIME);
CREATE TABLE payment_info (
  id INT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT, user_id BIGINT, payment_type VARCHAR(20),
  payment_status VARCHAR(20), total_amount DECIMAL(10, 2), create_time DATETIME, callback_time DATETIME);
CREATE TABLE order_refund_info (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT, user_id BIGINT, sku_id BIGINT,
  refund_amount DECIMAL(16, 2), refund_reason_type VARCHAR(20), create_time DATETIME);
CREATE TABLE coupon_use (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, coupon_id BIGINT, user_id BIGINT, coupon_status VARCHAR(10),
  get_time DATETIME, used_time DATETIME);

-- Neighbouring ids of this size are the same double.
CREATE TABLE comment_info (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, order_id BIGINT, user_id BIGINT, sku_id BIGINT, appraise VARCHAR(10),
  create_time DATETIME) AUTO_INCREMENT = 1339000000000000001;
