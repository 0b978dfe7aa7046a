import { PRODUCTION } from './placeholders';

/** Hosts where no real account is: this machine, names kept for examples, and names that ask to be replaced. */
const NOWHERE = [
  /^(?:127\.|0\.0\.0\.0|\[::1?\]|192\.0\.2\.|198\.51\.100\.|203\.0\.113\.|%2f)/,
  /(?:^|\.)(?:localhost|localdomain|test|invalid|example|example\.(?:com|net|org))$/,
  /(?:^|\.)(?:your[\w-]*|x{3,}|(?:my|some)[_-]?(?:host|domain|server|company)(?:name)?)(?:\.|$)/,
  // This machine, as a container or an emulator sees it. Other private addresses may be a company's servers.
  /(?:^|\.)(?:docker|containers|minikube|k3d|lima)\.internal$/,
  /^(?:172\.17\.0\.\d+|172\.(?:1[89]|2\d|3[01])\.0\.1|10\.0\.2\.2|10\.88\.0\.1)$/,
];
/** A name without a domain is a service of a compose file, a CI job or a cluster, or a variable. */
const SERVICE = /^(?:[^.[]*(?:\.local)?|.*\.svc(?:\.cluster\.local)?|[$#%]?[{(<].*|\[[a-z_-]+\])$/;
/** Not `backstage` or `delivery`. */
const DEPLOYED = /staging|(?<![a-z])(?:db|pg)?(?:stage?|live)(?:db|pg|sql|mysql|postgres|mongo|redis|server)?(?![a-z])/;

export function isDevelopmentHost(address: string): boolean {
  // What follows the name is a port, or the text around the URL.
  const [host = ''] =
    /^\[[^\]]*\]|^[$#%]?[{(<].*|^[\w.%$-]*[\w%]/.exec(address.toLowerCase().replace(/^tcp\(/, '')) ?? [];
  if (NOWHERE.some((pattern) => pattern.test(host))) return true;
  return SERVICE.test(host) && !PRODUCTION.test(host) && !DEPLOYED.test(host);
}
