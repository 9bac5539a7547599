import { afterAll, expect } from "bun:test";
import { chromium } from "playwright-core";
import { chromiumProgram } from "../../../infra/stack/chromium.ts";

const PATIENCE_MS = 60_000;

/** Launches Chromium for one test file. Gives a function that opens a page, for `await using`. */
export async function launchBrowser() {
  const browser = await chromium.launch({ ...(await chromiumProgram()), args: ["--disable-gpu"] });
  afterAll(() => browser.close());
  return async (url, options = {}) => {
    // Far from the warehouse's zone, which alone must decide the day.
    const context = await browser.newContext({
      locale: "en-US",
      timezoneId: "Pacific/Pago_Pago",
      reducedMotion: "reduce",
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => request.url().startsWith(url.replace(/#.*/, "")) || faults.push(request.url()),
    );
    await page.goto(url);
    return {
      page,
      card: (name) => page.getByRole("region", { name, exact: true }),
      press: (name) => page.getByRole("button", { name, exact: true }).click(),
      follow: (name) => page.getByRole("link", { name, exact: true }).first().click(),
      /** Fails if the page threw, broke its policy, or asked for anything outside its own address. */
      async [Symbol.asyncDispose]() {
        await context.close();
        expect(faults).toEqual([]);
      },
    };
  };
}

/** Waits until some part of the element has exactly this text. */
export const shows = (element, text) => element.getByText(text, { exact: true }).first().waitFor();
