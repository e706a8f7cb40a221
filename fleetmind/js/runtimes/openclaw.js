// The host's own runtime.
import { isAnswer } from "../host.js";
import { tokensOf, total, twoSources } from "../tokens.js";

/** @import { Runtime } from "./index.js" */

/** @type {Runtime} */
export const openclaw = {
  name: "openclaw",
  editsResults: true,

  // The host writes down each call, except one that asks for a tool that is not there.
  // Its diagnostics have that call too, unless they are turned off.
  startMeter({ family, spend }) {
    const [spendWritten, spendDiagnosed] = twoSources(spend);
    return {
      message(message) {
        const tokens = tokensOf(message.usage);
        if (total(tokens) === 0 && isAnswer(message)) family.usage.unreported++;
        spendWritten(tokens, `${message.provider}/${message.model}`, message.usage?.cost?.total);
      },

      call({ usage, provider, model }) {
        spendDiagnosed(tokensOf(usage), `${provider}/${model}`);
      },
    };
  },
};
